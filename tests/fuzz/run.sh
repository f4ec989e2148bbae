#!/usr/bin/env bash
# Builds the fuzzer in build-fuzz/, then runs each named target, or all, for FUZZ_SECONDS.
# What it learns is kept in build-fuzz/corpus/, and an input that fails in build-fuzz/findings/.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."

targets=("$@")
(($#)) || mapfile -t targets < <(ls tests/fuzz/corpus)
for target in "${targets[@]}"; do
    [[ -d tests/fuzz/corpus/$target ]] ||
        { echo "no fuzz target '$target'; there are:" tests/fuzz/corpus/* | sed 's|[^ ]*/||g' >&2; exit 2; }
done

[[ -f build-fuzz/build.ninja ]] ||
    CC=clang CXX=clang++ CFLAGS=-fno-sanitize-recover=all meson setup build-fuzz -Dfuzzer=true \
        -Db_sanitize=address,undefined -Db_lundef=false -Ddebug=true -Doptimization=1 \
        -Dcuda=disabled -Dcommand=false
ninja -C build-fuzz tests/fuzz/fuzzer

for target in "${targets[@]}"; do
    learned=build-fuzz/corpus/$target dictionary=tests/fuzz/dictionaries/$target.dict
    mkdir -p "$learned" build-fuzz/findings
    flags=(-max_total_time="${FUZZ_SECONDS:-600}" -timeout=25 -max_len=8192 -len_control=20
        -print_final_stats=1 -artifact_prefix="build-fuzz/findings/$target-")
    [[ ! -f $dictionary ]] || flags+=(-dict="$dictionary")
    UBSAN_OPTIONS=print_stacktrace=1 build-fuzz/tests/fuzz/fuzzer --target="$target" \
        --seeds="$learned" "${flags[@]}" "$learned" "tests/fuzz/corpus/$target"
done
