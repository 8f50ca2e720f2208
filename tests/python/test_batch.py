import numpy as np
import pytest
from blocks import ABOVE, falling, poked

import tetfem

DEPTHS = np.array([0.004, 0.01, 0.007])
POSITIONS = ABOVE - DEPTHS[:, None] * [0, 0, 1]


def test_each_scene_matches_a_simulation_of_its_own():
    batch = tetfem.Batch(poked().model, 3, device="cpu")
    batch.set_material(0, young=[1, 9000, 1], mask=[False, True, False])
    batch.set_material(0, young=6000, mask=[False, True, False])
    batch.move_tool("ball", POSITIONS)
    batch.advance(0.2)
    for scene, young in enumerate([3000, 6000, 3000]):
        alone = poked()
        alone.set_material(0, young=young)
        alone.move_tool("ball", tetfem.Pose(POSITIONS[scene]))
        alone.advance(0.2)
        np.testing.assert_allclose(batch.displacements()[scene], alone.displacements(), atol=0.02 * DEPTHS[scene])
        assert batch.read("wrenches")[scene, 0, 2] == pytest.approx(alone.tool_wrenches()[0].force[2], rel=0.03)
    np.testing.assert_array_equal(np.from_dlpack(batch.device_array("displacement")), batch.displacements())


def test_a_diverged_scene_is_named_and_can_be_reset():
    batch = tetfem.Batch(poked().model, 2, device="cpu")
    batch.set_load("gravity", [[0, 0, -1], [0, 0, -1e25]])
    batch.advance(0.01)
    assert list(batch.statuses()) == ["running", "diverged"]
    batch.reset(np.from_dlpack(batch.device_array("status")) != 0)
    assert list(batch.statuses()) == ["running", "running"]
    np.testing.assert_allclose(batch.read("time"), [0.01, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.move_tool(0, np.zeros((3, 2))), r"a row for each of 2 scenes, not the shape \(3, 2\)"),
        (lambda batch: batch.move_tool(0, np.zeros((2, 2))), "need 3 numbers for each of 2 scenes"),
        (lambda batch: batch.reset([0, 1]), "mask must hold booleans"),
        (lambda batch: batch.set_material(0, young=[5000] * 3), r"young must have the shape \(2,\)"),
        (lambda batch: batch.set_material(0, young=[5000, -1]), "scene 1: Young"),
        (lambda batch: batch.read("stress"), "field must be one of"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(tetfem.InputError, match=message):
        call(tetfem.Batch(poked().model, 2, device="cpu"))


@pytest.mark.parametrize("own_stream", [False, True])
def test_tensors_go_in_and_out_on_the_gpu(own_stream):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    batch = tetfem.Batch(falling().model, 500, device="cuda", stream=torch.cuda.Stream() if own_stream else None)
    gravities = torch.rand(500, 3, device="cuda")
    gravities[7, 1] = torch.nan
    batch.set_load("gravity", gravities)
    batch.advance(0.5)
    fallen = torch.from_dlpack(batch.device_array("displacement"))[:, 0].clone()
    stopped = torch.from_dlpack(batch.device_array("status")) != 0
    assert stopped.nonzero().tolist() == [[7]]
    assert batch.statuses()[7] == "bad_command"
    torch.testing.assert_close(fallen[~stopped], gravities[~stopped] / 8, atol=1e-4, rtol=0)
    batch.reset(stopped)
    assert set(batch.statuses()) == {"running"}
    with pytest.raises(tetfem.InputError, match="contiguous"):
        batch.set_load("gravity", torch.rand(500, 6, device="cuda")[:, :3])
