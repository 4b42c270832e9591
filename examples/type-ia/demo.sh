#!/usr/bin/env bash
# From the explosion to profiles and iron's K line. Usage: demo.sh PROGRAMS_DIR OUT_DIR
set -euo pipefail
programs=$1 out=$2

"$programs/type-ia" --plugin plugin.out="$out/tracers" --plugin plugin.overwrite=yes
"$programs/iontrace" run "$out/tracers" --out "$out/result" --force
for quantity in electron_temperature ion_temperature shock_age mean_charge/Fe; do
    "$programs/iontrace" map "$out/result" --quantity $quantity --profile --over mass \
        --region 0,1.38Msun --out "$out/${quantity%/*}.png" --force
done
"$programs/iontrace" lines "$out/result"
