"""A figure as the bytes of a file. The same figure always gives the same bytes."""

import io
import warnings
from typing import Any

from matplotlib.figure import Figure

from fcmlab.errors import unknown_word_error
from fcmlab.plotting.style import house_style

# The metadata of each format that leave out the date.
UNDATED: dict[str, dict[str, Any]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}


def figure_bytes(figure: Figure, suffix: str, crop: bool = True) -> bytes:
    """The figure as a file of the format `suffix`: ".png", ".svg" or ".pdf".

    `crop` trims the margins. Without it the figure keeps its exact size, and is saved faster.
    """
    suffix = suffix.lower()
    if suffix not in UNDATED:
        raise unknown_word_error("picture format", suffix, UNDATED)
    file = io.BytesIO()
    with house_style(), warnings.catch_warnings():
        # `fonts` has already said, once, which letters no installed font has.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        box = "tight" if crop else None
        figure.savefig(file, format=suffix[1:], metadata=UNDATED[suffix], bbox_inches=box)
    return file.getvalue()
