"""Reading a request's JSON."""

from typing import Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

from experiments_app.tabular.storable import unstorable


class JSONParser(parsers.JSONParser):
    """Refuses what could not be stored, or even quoted in an error."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        if found := unstorable(document := super().parse(*args, **kwargs)):
            raise ParseError(f"The request holds {found}. Remove it.")
        return document
