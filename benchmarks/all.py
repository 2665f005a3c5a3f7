"""Every speed figure in docs/speed.md. It takes 15 to 20 minutes, on a machine doing nothing else."""

import subprocess
import sys
from pathlib import Path

for name in ("compare", "fast_paths", "survey", "scale", "interfaces", "sweeps", "fitting", "app"):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, str(Path(__file__).with_name(f"{name}.py"))], check=False)
