# Makes the Debian root in the current folder. It runs as root of a user namespace, so the files
# have the owners that a sandbox will see. $1 is a mirror, or empty for debootstrap's own.
set -eu
mount -t tmpfs tmpfs /tmp
mkdir /tmp/root
mount --no-canonicalize --bind . /tmp/root
cd /tmp/root
find . -mindepth 1 -delete

# As in any container, it cannot make device files.
packages=python3,git,vim-tiny,curl,wget,zip,unzip,tree,procps
container=lxc HOME=/tmp debootstrap --variant=minbase --include="$packages" bookworm /tmp/root ${1:+"$1"}

# Some tasks install sudo, which a repository on disk allows without a network.
touch dev/null
mount --bind /dev/null dev/null
HOME=/root chroot . /bin/sh -eu <<'INSIDE'
mkdir /var/local/packages
cd /var/local/packages
apt-get --quiet=2 update
apt-get --quiet=2 -o APT::Sandbox::User=root download sudo
mv sudo_*.deb sudo.deb
{
    dpkg-deb --field sudo.deb
    echo "Filename: ./sudo.deb"
    echo "Size: $(stat --format=%s sudo.deb)"
    echo "SHA256: $(sha256sum sudo.deb | cut -d ' ' -f 1)"
} > Packages
echo 'deb [trusted=yes] file:/var/local/packages ./' > /etc/apt/sources.list
apt-get clean
apt-get --quiet=2 update
INSIDE

# debootstrap copied these from the host.
: > etc/resolv.conf
echo sandbox > etc/hostname
printf '127.0.0.1 localhost sandbox\n::1 localhost\n' > etc/hosts
rm -f var/log/bootstrap.log
