# Starts a sandbox on the Debian root in the current folder. It runs as root of a user namespace,
# with bubblewrap open as descriptor 9. $1 is the limit on disk and $2 on memory, both in MiB.
set -eu

# bubblewrap's own overlay has no limit on its size, and older versions have none at all.
mount -t tmpfs -o "size=$1m,nr_inodes=200k" tmpfs /tmp
mkdir -m 755 /tmp/changes /tmp/work /tmp/root /tmp/empty
mkdir -m 1777 /tmp/shared
mount --no-canonicalize -t overlay -o lowerdir=.,upperdir=/tmp/changes,workdir=/tmp/work,userxattr overlay /tmp/root

# Linux counts processes by user, and counts all of a user namespace against the user who made it, under
# the limit that its maker had. So the sandbox runs in an inner namespace with the same ids, kept as descriptor 8.
mkfifo /tmp/made
prlimit --nproc=256 unshare --user sh -c 'echo; exec sleep 60' > /tmp/made &
read -r _ < /tmp/made
for kind in uid gid; do
    # Root has a line to itself, since a line cannot span two of the outer namespace's.
    printf '0 0 1\n1 1 65535\n' > "/proc/$!/${kind}_map"
done
exec 8< "/proc/$!/ns/user"
kill $!
wait $! 2> /dev/null || true

# This namespace's own setting. In one more namespace within it, one could mount without a limit.
echo 0 > /proc/sys/user/max_user_namespaces

capabilities=
for name in CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID NET_BIND_SERVICE SYS_CHROOT; do
    capabilities="$capabilities --cap-add CAP_$name"
done

# `find /` fails on /proc/tty/driver unless it is covered. /proc/keys would list the host's.
exec nsenter --user=/proc/self/fd/8 --preserve-credentials \
    prlimit --data=$(($2 << 20)) --nproc=256 --core=0 env -i /proc/self/fd/9 \
    --unshare-net --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --hostname sandbox \
    --new-session --die-with-parent --as-pid-1 --cap-drop ALL $capabilities \
    --bind /tmp/root / --proc /proc --ro-bind /tmp/empty /proc/tty/driver \
    --dev /dev --bind /tmp/shared /dev/shm --remount-ro /dev --dev-bind /dev/null /proc/keys --chdir /root \
    /usr/bin/python3 -IBSc 'import json; exec(json.loads(input()))'
