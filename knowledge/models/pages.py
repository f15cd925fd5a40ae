"""What a crawl remembers of each address, for the next one."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from knowledge.models.sources import Source


class Page(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, "+")
    address = models.TextField()
    # They are followed when the page has not changed, or cannot be read.
    links = ArrayField(models.TextField(), default=list)
    failed = models.BooleanField(default=False)  # At the last attempt.
    # The rest is about the version that was stored: the server's validators, and hashes of its
    # text, of its markup and of its file.
    etag = models.TextField(default="")
    modified = models.TextField(default="")
    text = models.TextField(default="")
    markup = models.TextField(default="")
    digest = models.TextField(default="")
    styles = models.JSONField(default=dict)  # By address, a hash of each of its style sheets.

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="knowledge_page_once", fields=["source", "address"])
        ]

    def __str__(self) -> str:
        return self.address
