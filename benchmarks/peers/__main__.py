"""`parloir up` with a peer in the place of Parloir's own answering: PEER and FORM say which.

The server, the doors, authentication, limits and event framing are Parloir's, tuning included.
"""

import os

from config.cli import main

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.peers.settings"
    main()
