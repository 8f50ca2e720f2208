"""Threads, Ctrl-C, the real-time loop, and the end of the interpreter."""

import ctypes
import gc
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from blocks import ABOVE, block, poked, run_python, simulate, swaying, wait_for
from numpy.testing import assert_allclose, assert_array_equal

import tetfem


def interrupt_when(condition):
    """Returns a list, which gets the time of the signal."""
    sent = []

    def interrupt():
        wait_for(condition)
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    return sent


@pytest.fixture(autouse=True)
def default_interrupt_handler():
    # A shell starts its background jobs with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("stop", [tetfem.Simulation.cancel, tetfem.Simulation.pause])
def test_a_second_thread_may_only_watch_and_stop(stop):
    simulation = swaying()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(simulation.run)
        try:
            wait_for(lambda: simulation.progress().steps > 100)
            for call in simulation.run, simulation.displacements, lambda: tetfem.RealTimeLoop(simulation):
                with pytest.raises(tetfem.BusyError, match="another thread"):
                    call()
        finally:
            stop(simulation)
        assert running.result().status == "interrupted"
    assert simulation.advance(0.01).status == "completed"


def test_simulations_in_threads_give_the_same_bits():
    def final_state(_):
        simulation = swaying(duration=0.5)
        simulation.run()
        return simulation.displacements()

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(final_state, range(4))), [final_state(0)] * 4)


def test_ctrl_c_ends_a_long_run_and_changes_nothing():
    simulation, undisturbed = swaying(duration=300), swaying(duration=300)
    sent = interrupt_when(lambda: simulation.progress().steps > 100)
    with pytest.raises(KeyboardInterrupt):
        simulation.run()
    assert time.monotonic() - sent[0] < 2
    assert simulation.time < 300
    assert simulation.run().status == undisturbed.run().status == "completed"
    assert_array_equal(simulation.displacements(), undisturbed.displacements())


def test_ctrl_c_ends_a_static_run():
    mesh = block(20)
    setup = tetfem.Setup(materials=[tetfem.Material(poisson=0.499)], supports=tetfem.stretch_test_supports(mesh))
    simulation = simulate(mesh, setup)
    interrupt_when(lambda: simulation.progress().steps > 0)
    with pytest.raises(KeyboardInterrupt):
        simulation.run()
    assert simulation.progress().fraction < 1


def test_ctrl_c_at_any_moment_leaves_no_cancel_behind():
    simulation = swaying()
    handled = []
    signal.signal(signal.SIGINT, lambda *_: handled.append(True))
    for count in range(1, 200):
        threading.Timer(0.0003, os.kill, [os.getpid(), signal.SIGINT]).start()
        while len(handled) < count:
            simulation.advance(0.001)
        assert simulation.advance(0.001).status == "completed"


def test_a_handler_that_does_not_raise_gets_an_interrupted_run():
    simulation = swaying()
    handled = []
    signal.signal(signal.SIGINT, lambda *_: handled.append(True))
    interrupt_when(lambda: simulation.progress().steps > 0)
    assert simulation.run().status == "interrupted"
    assert handled == [True]


def test_an_ignored_signal_stays_ignored():
    simulation = swaying(duration=100)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sent = interrupt_when(lambda: simulation.progress().steps > 0)
    assert simulation.run().status == "completed"
    wait_for(lambda: sent)
    time.sleep(0.05)


def test_a_loop_answers_a_pose_as_frames_of_advance_do():
    simulation, by_hand = poked(), poked()
    pose = tetfem.Pose(ABOVE - (0, 0, 0.002))
    by_hand.move_tool(0, pose)
    for _ in range(60):
        by_hand.advance(0.01)
    with tetfem.RealTimeLoop(simulation, period=0.01) as loop:
        posted = loop.post_pose("ball", pose)
        wait_for(lambda: loop.latest_force(0).pose == posted)
        first = loop.latest_force(0).frame
        wait_for(lambda: loop.statistics().frames > first + 60)
    sample, snapshot = loop.latest_force("ball"), loop.latest_snapshot()
    assert (sample.freshness, loop.fault) == ("stale", None)
    assert_allclose(sample.wrench.force, by_hand.tool_wrenches()[0].force, atol=1e-4)
    assert sample.wrench.force[2] > 0.01
    assert snapshot.frame == sample.frame == loop.statistics().frames
    assert_array_equal(snapshot.displacements, simulation.displacements())
    assert_allclose(snapshot.tools[0].position, pose.position)


def test_a_loop_grasps_and_releases():
    with tetfem.RealTimeLoop(poked()) as loop:
        loop.post_grasp(0, 0.01)
        wait_for(lambda: loop.latest_force(0).grasped_nodes == 4)
        loop.post_release(0)
        wait_for(lambda: loop.latest_force(0).grasped_nodes == 0)
        with pytest.raises(tetfem.InputError, match="no tool 3"):
            loop.latest_force(3)


def test_a_loop_runs_while_python_keeps_the_gil():
    with tetfem.RealTimeLoop(poked()) as loop:
        before = loop.statistics().frames
        ctypes.PyDLL(None).usleep(300_000)
        assert loop.statistics().frames > before + 20


def test_a_loop_has_its_simulation_until_it_stops_or_is_dropped():
    simulation = poked()
    loop = tetfem.RealTimeLoop(simulation)
    for call in simulation.run, simulation.cancel, simulation.tool_wrenches, lambda: tetfem.RealTimeLoop(simulation):
        with pytest.raises(tetfem.BusyError, match="loop"):
            call()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tetfem.RealTimeLoop.stop, [loop] * 4))
    later = tetfem.RealTimeLoop(simulation)
    loop.stop()
    with pytest.raises(tetfem.BusyError):
        simulation.run()
    del later
    assert simulation.advance(0.001).status == "completed"


def test_a_loop_outlives_the_name_of_its_simulation():
    with tetfem.RealTimeLoop(poked()) as loop:
        gc.collect()
        wait_for(lambda: loop.statistics().frames > 20)
        assert np.isfinite(loop.latest_snapshot().displacements).all()


def test_a_loop_reports_its_fault():
    simulation = poked()
    simulation.cancel()
    with tetfem.RealTimeLoop(simulation) as loop:
        wait_for(lambda: loop.fault)
        assert "interrupted" in loop.fault
        assert loop.latest_force(0).freshness == "faulted"


def test_the_interpreter_can_exit_with_a_loop_and_daemon_threads_running():
    printed = run_python("""
        import threading, time, blocks, tetfem

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)  # the threads ask for the GIL meanwhile

        def step(simulation):
            while True:
                simulation.advance(0.001)

        time.slow_exit = SlowExit()
        loop = tetfem.RealTimeLoop(blocks.poked())
        threading.Thread(target=step, args=[blocks.swaying()], daemon=True).start()
        threading.Thread(target=blocks.swaying().run, daemon=True).start()
        blocks.wait_for(lambda: loop.statistics().frames > 10)
        print("done")
    """)
    assert printed == "done\n"
