"""`tune --slurm` against a real one-node Slurm, on loopback, with the host device."""

import getpass
import json
import os
import socket
import subprocess

from tests import support

CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/linear
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Slurm(support.Case):
    def daemon(self, *command):
        process = subprocess.Popen(
            command, env={**os.environ, **self.env}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)

    def ask(self, *command):
        return subprocess.run(command, env={**os.environ, **self.env}, capture_output=True, text=True).stdout.strip()

    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        ports = [free_port(), free_port()]
        text = CONFIGURATION.format(
            host=socket.gethostname().split(".")[0], ports=ports, user=getpass.getuser(), folder=self.folder
        )
        self.env = {"SLURM_CONF": str(self.write("slurm.conf", text)), "PATH": os.environ["PATH"] + ":/usr/sbin"}
        self.write("munge.key", os.urandom(64)).chmod(0o600)
        self.daemon(
            "munged",
            "--foreground",
            "--force",
            f"--socket={self.folder}/munge.socket",
            f"--key-file={self.folder}/munge.key",
            f"--pid-file={self.folder}/munge.pid",
            f"--seed-file={self.folder}/munge.seed",
        )
        self.wait_for((self.folder / "munge.socket").exists)
        self.daemon("slurmctld", "-D")
        self.daemon("slurmd", "-D")
        self.wait_for(lambda: self.ask("sinfo", "-h", "-o", "%t") == "idle")

    def test_shards_merge_and_a_requeued_one_resumes(self):
        self.job(support.SLOW % 8000, params='{gs.param("BLOCK", gs.range(32, 931), {macro = false})}')
        submitted = self.gridsmith(
            "tune",
            "--slurm",
            3,
            "--sbatch-arg",
            "--time=5",
            "--strategy",
            "exhaustive",
            "--set",
            "text=a 'b' $c",
            "--json",
            env=self.env,
        )
        shard = json.loads(submitted.stdout)["shards"] + "_1"

        def logs():
            return [path.read_text() for path in (self.folder / "out/slurm").glob("*.log")]

        self.wait_for(lambda: any("done" in text for text in logs()))
        self.call("scontrol", "requeue", shard, env=self.env)
        self.wait_for(lambda: self.ask("squeue", "-h", "-j", shard, "-o", "%t") == "PD")
        self.call("scontrol", "update", f"JobId={shard}", "StartTime=now", env=self.env)
        self.wait_for(lambda: self.ask("squeue", "-h") == "", 300)
        results = [
            json.loads(line)["results"][0] for text in logs() for line in text.splitlines() if line.startswith("{")
        ]
        self.assertEqual(
            sorted((result["measured"] + result["reused"], result["reused"] > 0) for result in results),
            [(300, False), (300, False), (300, True), (900, True)],
        )
        self.gridsmith("check", "--set", "text=a 'b' $c")
