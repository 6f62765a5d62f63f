"""HDF5 groups with named dimensions, which makes them netCDF-4 groups that xarray and ArviZ open."""

from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike

from mcmcpdf.arrays import Array
from mcmcpdf.records import pack

# netCDF-4 knows a dimension without coordinate values by this text.
_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable."


def add_dimension(group: h5py.Group, name: str, labels: Array | tuple[str, ...]) -> None:
    """A dimension with these coordinate values."""
    values = np.array(labels, h5py.string_dtype()) if isinstance(labels, tuple) else labels
    group.create_dataset(name, data=values).make_scale(name)


def add_variable(group: h5py.Group, name: str, dimensions: tuple[str, ...], values: Array) -> None:
    """An array along dimensions that the group already has."""
    values = np.asarray(values)
    reserve_variable(group, name, dimensions, values.dtype)[...] = values


def reserve_variable(
    group: h5py.Group, name: str, dimensions: tuple[str, ...], kind: DTypeLike
) -> h5py.Dataset:
    """Space in the file that any rank can fill later. Booleans follow xarray: bytes, marked as boolean."""
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    settings.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    boolean = np.dtype(kind) == np.bool_
    shape = tuple(len(group[dimension]) for dimension in dimensions)
    variable = group.create_dataset(name, shape, np.int8 if boolean else kind, dcpl=settings)
    if boolean:
        variable.attrs["dtype"] = "bool"
    for axis, dimension in enumerate(dimensions):
        variable.dims[axis].attach_scale(group[dimension])
    return variable


def add_record(group: h5py.Group, value: Any) -> None:
    """Fill `group` so that `unpack(group)` gives `value`."""
    for name, values in pack(value).items():
        variable = group.create_dataset(name, data=values)
        for axis, length in enumerate(values.shape):
            dimension = f"axis{axis}_{length}"
            if dimension not in group:
                group.create_dataset(dimension, (length,), np.float32).make_scale(_BARE_DIMENSION)
            variable.dims[axis].attach_scale(group[dimension])
