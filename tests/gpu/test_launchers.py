"""Launchers on a GPU, and what they do with streams."""

from tests import support
from tests.e2e import test_launchers as on_host
from tests.e2e.test_launchers import LAUNCH


class Tuning(on_host.Tuning):
    device = "cuda"

    def test_the_host_time_is_apart_from_the_launches(self):
        self.launcher("if (MODE) usleep(3000);" + LAUNCH, modes=range(2))
        trials = self.trials()
        self.assertGreater(trials[1]["host_ms"], 3)
        self.assertLess(trials[1]["time_ms"], trials[1]["host_ms"] / 2)

    def test_a_library_of_the_toolkit_is_linked(self):
        self.launcher(
            """static cublasHandle_t handle;
            float two = 2;
            if (!handle) cublasCreate(&handle);
            cublasSetStream(handle, stream);
            cudaMemcpyAsync(y, x, n * sizeof *y, cudaMemcpyDeviceToDevice, stream);
            return cublasSscal(handle, n, &two, y, 1);""",
            "cublasStatus_t",
            "#include <cublas_v2.h>",
            libs='{"cublas"}',
            checks="{races = false}",
        )
        self.gridsmith("build")
        self.assertIn("verify: passed", self.call("out/twice/twice", "--verify").stdout)


class Streams(on_host.Base):
    device = "cuda"

    def test_work_on_the_default_stream_is_found(self):
        self.launcher(LAUNCH.replace("stream", "0"))
        self.refuses(1, "given stream")

    def test_a_synchronisation_is_found_and_may_be_allowed(self):
        body = LAUNCH + "cudaStreamSynchronize(stream);"
        self.launcher(body)
        self.refuses(1, "synchronises")
        self.launcher(body, checks="{streams = false}")
        self.assertEqual(self.statuses(), {0: "ok"})

    def test_a_second_stream_must_be_joined(self):
        fork = """static cudaStream_t side; static cudaEvent_t event;
            if (!side) cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), cudaEventCreate(&event);
            cudaEventRecord(event, stream), cudaStreamWaitEvent(side, event);"""
        join = "cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event);"
        self.launcher(fork + LAUNCH.replace("stream", "side") + join)
        self.assertEqual(self.statuses(), {0: "ok"})
        self.launcher(fork + LAUNCH.replace("stream", "side"))
        self.gridsmith("tune", status=1)


class Shipping(on_host.Shipping):
    device = "cuda"


class Examples(support.Case):
    device = "cuda"

    def test_the_cub_example(self):
        self.gridsmith("build", "--max-evals", 8, "--lock", "sum.lock", script=support.ROOT / "examples/cub/sum.lua")
        self.assertIn("verify: passed", self.call("out/cub_sum/cub_sum", "--verify", "--n=100003").stdout)
