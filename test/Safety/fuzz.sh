#!/usr/bin/env bash
# fuzz.sh PYTHON BUILD SECONDS: fuzzes every reader at once. Findings are left in BUILD/fuzz.
set -euo pipefail
mkdir -p "$2"/fuzz/{npy,literal,text,attribute}
cd "$2/fuzz"
"$1" - <<'END'
import numpy as np

for n, dtype in enumerate(["<i8", ">f4", "f2", "c8", "?", "S3", ">U2", "u1"]):
    array = np.arange(6).astype(dtype).reshape(2, 3)
    with open(f"npy/seed{n}", "wb") as file:
        np.lib.format.write_array(file, array.T if n % 2 else array, (n % 3 + 1, 0))
        file.write(bytes([n]))
END
printf '[[1,-2.5e3],["nan",[0,1]]]0' >literal/seed0
printf '["a\\u00e9\\n",true]!' >literal/seed1
printf '\xff\xfea\0\r\0\n\0b\0.' >text/seed0
printf '\xef\xbb\xbff(<{"\\""}>) -> [] // (\r\n.' >text/seed1
printf '#stablehlo.kind<a = [0, -12], b = 3>.' >attribute/seed0
printf '#stablehlo<kind LT>.' >attribute/seed1

jobs=()
for reader in npy literal text attribute; do
  SEGOPS_READER=$reader ASAN_OPTIONS=allocator_may_return_null=1 "$2/bin/segops-fuzzer" "$reader" \
    -max_total_time="$3" -timeout=20 -artifact_prefix="$reader-" 2>"$reader.log" &
  jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
tail -n 2 ./*.log
exit $status
