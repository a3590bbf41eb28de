"""Builds the fuzzers of tests/fuzz with Clang, and runs each in turn for some seconds of processor time.

What they learn stays in build/fuzz/corpus, so a later run goes on from there. An input that fails is saved in
build/fuzz/findings, and `build/fuzz/bin/NAME FILE` runs it again.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

from environment import ROOT, conda_environment, run

CLANG = ["clangxx=22.1", "compiler-rt=22.1", "llvm-tools=22.1"]
BUILD = ROOT / "build/fuzz"
SOURCES = ROOT / "tests/fuzz"
# As Session::stack_bytes, which the limits on nesting count on.
STACK_BYTES = 64 << 20
LONGEST_INPUTS = {"tds": 2048, "tsql": 2048, "dax": 2048, "tmdl": 8192, "log_actions": 4096}
LONGEST_INPUTS |= {"deletion_vectors": 9000, "pages": 2048}


def build(names: list[str], jobs: int) -> None:
    run("cmake", "-S", ROOT, "--preset", "fuzz", "--log-level=WARNING")
    run("cmake", "--build", BUILD, "-j", str(jobs), "--target", *names)


def seeded_corpus(name: str) -> Path:
    corpus = BUILD / "corpus" / name
    if not corpus.exists():
        corpus.mkdir(parents=True)
        run(sys.executable, SOURCES / "seeds.py", corpus, environment=os.environ | {"PYTHONPATH": str(ROOT / "tests")})
    return corpus


def fuzz(name: str, seconds: int) -> bool:
    """Prints a row of a table."""
    findings = BUILD / "findings"
    findings.mkdir(exist_ok=True)
    flags = ["-timeout=0", "-report_slow_units=3600", "-print_final_stats=1", "-print_funcs=0", "-malloc_limit_mb=256"]
    flags += [f"-max_len={LONGEST_INPUTS[name]}", f"-artifact_prefix={findings}/{name}-"]
    log = BUILD / f"{name}.log"
    with log.open("w") as output:
        fuzzer = subprocess.Popen([BUILD / "bin" / name, *flags, seeded_corpus(name)], stderr=output)
    resource.prlimit(fuzzer.pid, resource.RLIMIT_CPU, (seconds, resource.RLIM_INFINITY))
    _, status, usage = os.wait4(fuzzer.pid, 0)
    text = log.read_text(errors="replace")
    executions, edges = ([0, *re.findall(f"{label}: +(\\d+)", text)][-1] for label in ("executed_units", "cov"))
    outcome = "clean" if status == 0 else f"FAILED: see {log.relative_to(ROOT)}"
    print(f"| {name} | {usage.ru_utime + usage.ru_stime:.0f} | {executions} | {edges} | {outcome} |", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(LONGEST_INPUTS)}; by default all")
    parser.add_argument("--seconds", type=int, default=600, help="for each; 0 only builds")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="for the build; 0 uses the last one")
    options = parser.parse_args()
    names = options.names or list(LONGEST_INPUTS)
    clang = conda_environment("fuzz", CLANG)
    os.environ |= {"TARN_CLANG": str(clang), "ASAN_SYMBOLIZER_PATH": str(clang / "bin/llvm-symbolizer")}
    os.environ.setdefault("UBSAN_OPTIONS", "print_stacktrace=1")
    # Recording where each block was allocated takes most of a run. A finding that is run again shows it.
    os.environ.setdefault("ASAN_OPTIONS", "malloc_context_size=2:quarantine_size_mb=16")
    if options.jobs > 0:
        build(names, options.jobs)
    if options.seconds == 0:
        return 0
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    print("| Fuzzer | Processor seconds | Executions | Edges | Outcome |\n|---|---|---|---|---|", flush=True)
    passed = [fuzz(name, options.seconds) for name in names]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
