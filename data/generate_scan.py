"""Writes liver.nii.gz: a made-up organ (label 1) with a tumour (label 2), in millimetres. It needs NiBabel."""

from pathlib import Path

import nibabel
import numpy as np
from numpy.typing import NDArray

SPACING = (1.5, 1.5, 2.5)
ORIGIN = (-100.0, -85.0, -55.0)


def main() -> None:
    points = np.moveaxis(np.indices((170, 114, 48)), 0, -1) * SPACING + ORIGIN

    def radius(centre: tuple[float, float, float], semi_axes: tuple[float, float, float]) -> NDArray[np.float64]:
        return np.asarray(np.linalg.norm((points - centre) / semi_axes, axis=-1))

    lobes = np.exp(-6 * radius((-8, 0, 0), (82, 70, 50))) + np.exp(-6 * radius((66, 10, 2), (72, 48, 27)))
    labels = (lobes > np.exp(-6)).astype(np.uint8)
    labels[radius((-15, -20, 14), (20, 17, 16)) < 1] = 2
    affine = np.diag([*SPACING, 1])
    affine[:3, 3] = ORIGIN
    affine[2, 3] += 11 * SPACING[2]
    image = nibabel.Nifti1Image(labels[:, :, 11:], affine)  # the scan ends where the organ lies on its bed
    nibabel.save(image, Path(__file__).with_name("liver.nii.gz"))


if __name__ == "__main__":
    main()
