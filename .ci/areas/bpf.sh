# shellcheck shell=bash
# Programs for Linux's kernel, which the tests load into one that qemu runs.

packages+=(qemu-system-x86 busybox-static bpftool cpio clang-22)

# The kernel is only unpacked, since installing it would change how this machine boots.
bpf_setup() {
    local folder=$PWD/target/linux package
    export SEAWAY_LINUX=$folder/kernel
    [[ -f $SEAWAY_LINUX ]] && return
    apt-get update -qq
    package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ && !seen++ { print $2 }')
    rm -rf "$folder"
    mkdir -p "$folder"
    (cd "$folder" && apt-get download -qq "$package")
    dpkg-deb --fsys-tarfile "$folder"/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$folder/unpacked"
    mv "$folder/unpacked" "$SEAWAY_LINUX"
}

bpf_suites() { :; }
