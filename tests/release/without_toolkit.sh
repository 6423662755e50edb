#!/usr/bin/env bash
# without_toolkit.sh WHEEL [DEVICE]
#
# Installs a wheel in a temporary folder, and runs its kernels where only the GPU's driver can be found. PYTHON names
# an interpreter that has NumPy and pip. It needs no network.
set -euo pipefail
wheel=$1 device=${2:-cuda}
here=$(realpath "$(dirname "$0")")
python=$(${PYTHON:-python3} -c 'import sys; print(sys.executable)')
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
"$python" -m pip install --quiet --no-index --no-deps --target "$site" "$wheel"

driver=
IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
for folder in "${folders[@]}"; do
    [[ -e $folder/libcuda.so.1 ]] && driver+=${driver:+:}$folder
done

# A toolkit's folder `compat` may hold the driver, so the others are covered one by one.
# shellcheck disable=SC2016
cover='for folder in /usr/local/cuda*/{bin,include,lib64,nvvm,targets}; do
    [[ ! -d $folder ]] || mount -t tmpfs none "$folder"; done; exec "$@"'
hidden=(unshare --mount bash -ec "$cover" bash)
((EUID == 0)) || hidden=(unshare --map-root-user "${hidden[@]:1}")
if "${hidden[@]}" true 2>/dev/null; then
    echo 'The toolkit is covered by mounts, and is on no path.'
else
    echo 'No mounts are allowed here, so the toolkit is only on no path.'
    hidden=()
fi

bare() {
    "${hidden[@]}" env -i HOME="$site" PATH=/nonexistent LD_LIBRARY_PATH="$driver" PYTHONPATH="$site" \
        ${CUDA_VISIBLE_DEVICES+"CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES"} "$@"
}
bare "$python" "$here/built_in_kernels.py" "$device"
bare "$site/bin/isthmus" devices --brief --device "$device"
if [[ $device == cuda* ]]; then
    kernels=$(bare "$site/bin/isthmus" occupancy --builtin --device "$device" | tail -n +2 | wc -l)
    echo "The driver loads all $kernels kernels of the command."
fi
