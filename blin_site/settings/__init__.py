"""Settings. The defaults run everything on one machine; docs/server.md lists the variables."""

from .accounts import *  # noqa: F403
from .api import *  # noqa: F403
from .deployment import *  # noqa: F403
from .pages import *  # noqa: F403
