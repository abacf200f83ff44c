"""Arrays whose last axis can be indexed by a concept's name."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.tables.names import Names

if TYPE_CHECKING:
    import pandas as pd


class ConceptArray(np.ndarray[Any, Any]):
    """A NumPy array whose last axis runs over concepts, and takes names as well as positions.

    Elementwise arithmetic and selecting rows keep the names. Other operations, which could reorder
    the concepts, drop them.

    Parameters
    ----------
    values : array of shape (concept,) or (row, concept)
    concepts : tuple of str

    Examples
    --------
    >>> level = ConceptArray([0.25, 0.5], ("Rain", "Crop"))
    >>> float(level["Crop"]), float(level[1])
    (0.5, 0.5)
    >>> (2 * level).to_dict()
    {'Rain': 0.5, 'Crop': 1.0}
    """

    concepts: tuple[str, ...] = ()

    def __new__(cls, values: ArrayLike, concepts: tuple[str, ...]) -> "ConceptArray":
        array = np.asarray(values).view(cls)
        array.concepts = concepts
        return array

    def __getitem__(self, key: Any) -> Any:
        """Index by a concept's name, or as NumPy does. Only a choice of rows keeps the names."""
        values = np.asarray(self)
        if isinstance(key, str):
            return values.T[Names(self.concepts).position(key)]
        chooses_rows = values.ndim == 2 and not isinstance(key, tuple) and np.ndim(key) < 2
        return ConceptArray(values[key], self.concepts) if chooses_rows else values[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Keep the names on the result of an elementwise operation, and drop them otherwise.

        NumPy passes each result through here, with a `context` only if it is elementwise.
        """
        if context is not None and array.shape == self.shape:
            return ConceptArray(array, self.concepts)
        return np.asarray(array)[()]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the names along with the values."""
        return ConceptArray, (np.asarray(self), self.concepts)

    def __repr__(self) -> str:
        return repr(self.to_pandas() if self.concepts else np.asarray(self))

    def copy(self, order: Any = "C") -> Any:
        """A copy as a plain array without names, so that it is safe to sort in place."""
        return np.array(self, order=order)

    def to_dict(self) -> dict[str, Any]:
        """Each concept's value by its name or, with two axes, the list of its values."""
        return dict(zip(self.concepts, np.asarray(self).T.tolist(), strict=True))

    def to_pandas(self) -> "pd.Series | pd.DataFrame":
        """The values as a series by concept or, with two axes, a frame with concepts across."""
        import pandas as pd

        labels = pd.Index(self.concepts, name="concept")
        if self.ndim == 1:
            return pd.Series(np.asarray(self), labels)
        return pd.DataFrame(np.asarray(self), columns=labels)
