"""A network with nothing in it but loopback, and a Ray cluster inside it whose workers cannot see our files."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.programs import ROOT, environment, wait_for

HEAD = "10.0.0.1"
RAY = Path(sys.executable).with_name("ray")


def end(process):
    """The process and all that it started."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait(30)


def running(processes, pattern):
    """Those whose command line matches. Any of them may end while we look."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            if re.search(pattern, " ".join(process.cmdline())):
                found.append(process)
    return found


def needs_namespaces():
    if not shutil.which("ip") or subprocess.run(["unshare", "-nm", "true"], capture_output=True).returncode:
        pytest.skip("needs root and iproute2, to make namespaces")


class Network:
    def __init__(self, stack):
        needs_namespaces()
        self.stack = stack
        self.holder = self._keep(psutil.Popen(["unshare", "-n", "sleep", "3600"]))
        wait_for(lambda: Path(f"/proc/{self.holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink())
        self.enter = ["nsenter", "-t", str(self.holder.pid), "-n"]
        subprocess.run([*self.enter, "ip", "link", "set", "lo", "up"], check=True)

    def _keep(self, process):
        self.stack.callback(end, process)
        return process

    def start(self, *words, **options):
        return self._keep(psutil.Popen([*self.enter, *map(str, words)], **options))

    def table(self, name):
        return [line.split() for line in Path(f"/proc/{self.holder.pid}/net/{name}").read_text().splitlines()]

    def listeners(self):
        """(address in the kernel's hex, port)"""
        rows = [row[1].split(":") for name in ("tcp", "tcp6") for row in self.table(name)[1:] if row[3] == "0A"]
        return {(address, int(port, 16)) for address, port in rows}

    def wait_for_port(self, port):
        wait_for(lambda: port in {port for _, port in self.listeners()})

    def attempts_to_leave(self):
        """Nothing can leave, and the kernel counts each try, look-ups of names included."""
        version_4 = dict(zip(*self.table("snmp")[:2], strict=True))["OutNoRoutes"]
        return int(version_4) + int(dict(self.table("snmp6"))["Ip6OutNoRoutes"])


@contextmanager
def own_network():
    with ExitStack() as stack:
        yield Network(stack)


class RayCluster:
    """A head with no CPUs, so that every trial runs on a node that has neither sentlab nor the workspace."""

    def __init__(self, network, hidden):
        self.network, self.hidden, self.count = network, hidden, 0
        # Ray's socket paths must be short. The file stops its dashboard from asking which cloud this is.
        self.home = Path(
            network.stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
        )
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")
        self.variables = {"HOME": str(self.home), "RAY_USAGE_STATS_ENABLED": "0"}
        # Kernels compile once for all nodes.
        self.variables |= {"NUMBA_CACHE_DIR": str(self.home / "numba"), "RAY_health_check_period_ms": "1000"}
        make_token = [*network.enter, RAY, "get-auth-token", "--generate"]
        subprocess.run(make_token, env=environment(**self.variables), check=True, capture_output=True)
        self._start_node("--head", "--num-cpus=0", f"--temp-dir={self.home}/ray")
        network.wait_for_port(8265)

    def add_node(self, *options):
        return self._start_node(f"--address={HEAD}:6379", "--num-cpus=1", *options, blind=True)

    def _start_node(self, *options, blind=False):
        self.count += 1
        address, log = f"10.0.0.{self.count}", self.home / f"node-{self.count}.log"
        subprocess.run([*self.network.enter, "ip", "address", "add", f"{address}/32", "dev", "lo"], check=True)
        ports = f"--min-worker-port={20000 + 100 * self.count} --max-worker-port={20099 + 100 * self.count}".split()
        ports.append(f"--dashboard-agent-listen-port={52000 + self.count}")
        ray = [RAY, "start", "--block", f"--node-ip-address={address}", *ports, *options]
        hidden = (ROOT / "pipeline", ROOT / "sentlab", self.hidden) if blind else ()
        covers = [["mount", "-t", "tmpfs", "none", path] for path in hidden]
        script = " && ".join(
            shlex.join(map(str, words)) for words in (*covers, ["exec", *ray, "--object-store-memory=200000000"])
        )
        variables = environment(**self.variables, PYTHONPATH="", PYTHONUNBUFFERED="1")
        with log.open("w") as file:
            node = self.network.start(
                "unshare", "-m", "sh", "-c", script, env=variables, cwd=self.home, stdout=file, stderr=file
            )
        wait_for(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node


def wait_until_gone(processes, seconds=90):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE and process.is_running()

    wait_for(lambda: not any(map(alive, processes)), seconds)
