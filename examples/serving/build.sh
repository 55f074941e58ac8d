#!/bin/sh
# Makes network.pt2 and the program that serves it in the current folder, and runs that. It prints
# what the plain model gives, and then what the program does.
set -eu
here=$(dirname "$0")
python "$here/package.py"
torch=$(python -c 'import importlib.util as u; print(*u.find_spec("torch").submodule_search_locations)')
c++ -std=c++20 "$here/serve.cpp" -isystem "$torch/include" -L"$torch/lib" -Wl,-rpath,"$torch/lib" \
  -Wl,--no-as-needed -ltorch -ltorch_cpu -lc10 -ldl -o serve
./serve "$(python -c 'import segops.torch; print(segops.torch.library_path())')" network.pt2
