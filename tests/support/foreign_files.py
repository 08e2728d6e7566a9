"""Trajectories as other programs write them, in variants that MDAnalysis does not offer."""

import struct

import numpy as np
from scipy.io import netcdf_file


def dcd_bytes(positions, order="<", marker="i", moving=None, shape=None, title=80 * b"t"):
    """A CHARMM file from step 100 on, 50 steps apart. `shape` is the cell as a symmetric matrix."""

    def record(data):
        return struct.pack(order + marker, len(data)) + data + struct.pack(order + marker, len(data))

    frames, atoms, _ = positions.shape
    fixed = 0 if moving is None else atoms - len(moving)
    words = [frames, 100, 50, *[0] * 5, fixed, 0.0409, shape is not None, *[0] * 8, 36]
    records = [b"CORD" + struct.pack(order + "9if10i", *words), struct.pack(order + "i", 1) + title]
    records.append(struct.pack(order + "i", atoms))
    if fixed:
        records.append((np.array(moving) + 1).astype(order + "i4").tobytes())
    for index, frame in enumerate(positions):
        if shape is not None:
            records.append(shape[np.tril_indices(3)].astype(order + "f8").tobytes())
        records += [axis.astype(order + "f4").tobytes() for axis in (frame[moving] if fixed and index else frame).T]
    return b"".join(map(record, records))


def write_netcdf(path, positions, kind="f", version=2):
    """An Amber file whose velocities, in Amber's unit, are the positions negated."""
    with netcdf_file(path, "w", version=version) as file:
        for name, length in ("frame", None), ("atom", positions.shape[1]), ("spatial", 3):
            file.createDimension(name, length)
        file.createVariable("time", "d", ["frame"])[:] = np.arange(len(positions))
        for name, values in ("velocities", -positions), ("coordinates", positions):
            file.createVariable(name, kind, ["frame", "atom", "spatial"])[: len(positions)] = values
        file.variables["velocities"].scale_factor = np.float64(20.455)
