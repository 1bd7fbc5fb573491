"""One message for whatever goes wrong while a model is fetched from a hub."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from numerosity.errors import InputError, first_line
from numerosity.threads import PROCESS_STATE, ignoring_warnings

_WITHOUT_A_CONNECTION = (
    "Check the name and the network connection. Without one, use --weights FILE, hf:FOLDER or --untrained."
)


@contextmanager
def fetching(model: str, advice: str = _WITHOUT_A_CONNECTION) -> Iterator[None]:
    """Turn whatever a hub's client raises or logs into one message."""
    # timm warns about its own code as it resizes weights.
    with PROCESS_STATE, ignoring_warnings(module="timm"):
        before = logging.root.manager.disable
        logging.disable(logging.ERROR)
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"Could not fetch {model} ({first_line(error)}). {advice}") from error
        finally:
            logging.disable(before)
