"""Mongolian months are numbers, so Django's day-first format would read "06 9-р сар 2027"."""

DATE_FORMAT = "Y.m.d"
DATETIME_FORMAT = "Y.m.d H:i"
