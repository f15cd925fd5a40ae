"""The assistant's tables, a module for each feature."""

from assistant.models.accounts import (
    GroupMapping,
    Identity,
    Invitation,
    OwnToken,
    Session,
    SignInLimit,
    UsualAddress,
)
from assistant.models.assistants import Assistant
from assistant.models.attachments import Attachment
from assistant.models.calls import ToolCall
from assistant.models.checks import Check, CheckResult, CheckRun
from assistant.models.conversations import DEGRADED, Conversation, Status, Turn, Wording
from assistant.models.digests import Digest, Gap, Tally
from assistant.models.faults import Fault
from assistant.models.handoffs import Delivery, Handoff
from assistant.models.mcp import McpServer, McpTool
from assistant.models.organisation import Organisation
from assistant.models.prices import Price
from assistant.models.usage import Month, Usage
from assistant.models.widget import Widget
