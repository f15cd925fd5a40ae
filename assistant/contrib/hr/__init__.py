"""French paid leave and RTT days: the worked example of the tool API."""
