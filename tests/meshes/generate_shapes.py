#!/usr/bin/env python3
"""Write one label image and one surface into shapes/, with other people's writers: NiBabel, SimpleITK, pynrrd, meshio.

The image has 6 by 5 by 4 voxels. Its label is 1 for i < 2, 7 for i >= 4 and k >= 1, and otherwise 0. The surface is a
prism of height 1 on an L of area 3.
"""

from pathlib import Path

import meshio
import nibabel
import nrrd
import numpy as np
import SimpleITK

SHAPES = Path(__file__).with_name("shapes")
ORIGIN = np.array([10.0, -20, 30])
STEPS = np.array([[0, 2, 0], [0.6, 0, 0.8], [-2.4, 0, 1.8]])  # a row for each index

labels = np.zeros((6, 5, 4), np.uint8)
labels[:2], labels[4:, :, 1:] = 1, 7
affine = np.vstack([np.column_stack([STEPS.T, ORIGIN]), [0, 0, 0, 1]])

nibabel.save(nibabel.Nifti1Image(labels, affine), SHAPES / "plain.nii")
nibabel.save(nibabel.Nifti2Image(labels.astype(np.float32)[..., None], affine), SHAPES / "second.nii.gz")
big = nibabel.Nifti1Image(labels, None, nibabel.Nifti1Header(endianness=">"), dtype=np.int16)
big.set_qform(affine, 1)
nibabel.save(big, SHAPES / "big_endian_qform.nii")

spacing = np.linalg.norm(STEPS, axis=1)
image = SimpleITK.GetImageFromArray(labels.T.astype(np.int16))
image.SetOrigin(ORIGIN)
image.SetSpacing(spacing)
image.SetDirection((STEPS.T / spacing).ravel())
for name, compressed in ("plain.mha", False), ("zlib.mha", True), ("apart.mhd", True), ("plain.nrrd", False):
    SimpleITK.WriteImage(image, SHAPES / name, compressed)

header = {"space": "left-posterior-superior", "space origin": ORIGIN, "space directions": STEPS}
nrrd.write(str(SHAPES / "apart.nhdr"), labels.astype(">u2"), header)
segments = {"Segment0_Name": "liver", "Segment0_LabelValue": "1", "Segment1_Name": "cyst", "Segment1_LabelValue": "7"}
layered = header | segments | {"space directions": np.vstack([np.full(3, np.nan), STEPS])}
nrrd.write(str(SHAPES / "slicer.seg.nrrd"), labels[None], layered)

outline = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
points = np.array([(x, y, z) for z in (0, 1) for x, y in outline], float)
sides = np.array([(i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6) for i in range(6)], np.int32)
ends = np.array([range(5, -1, -1), range(6, 12)], np.int32)
prism = meshio.Mesh(points, [("quad", sides), ("polygon", ends)])
meshio.write(SHAPES / "prism.obj", prism)
meshio.write(SHAPES / "prism_text.ply", prism, binary=False)
meshio.write(SHAPES / "prism_binary.ply", prism, binary=True)
