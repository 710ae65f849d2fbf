"""Builds and breaks what lies between a filesystem and the guest's disks."""

from .hardware import MULTIPATH, SIZE
from .machine import Guest

SECTORS = SIZE // 512
DRIVERS = (
    "virtio_scsi sd_mod ahci nvme nvme-tcp nvmet-tcp raid0 raid1 quota_v2 "
    "dm-multipath dm-service-time dm-thin-pool dm-raid dm-crypt"
)


def load_drivers(guest: Guest) -> None:
    guest.run(f"modprobe -a {DRIVERS}; udevadm settle")
    # dmeventd would act on the faults, and hold up the next reboot.
    guest.write("/etc/lvm/lvmlocal.conf", "activation {\nmonitoring = 0\n}\n")


def name_of(guest: Guest, device: str) -> str:
    return guest.run(f"basename $(realpath {device})")


def set_state(guest: Guest, disk: str, state: str) -> None:
    guest.run(f"echo {state} >/sys/block/{name_of(guest, disk)}/device/state")


def pull(guest: Guest, disk: str) -> None:
    guest.run(f"echo 1 >/sys/block/{name_of(guest, disk)}/device/delete; udevadm settle")


def partition(guest: Guest, disk: str, *sizes: str) -> None:
    table = "".join(f",{size}\n" for size in sizes)
    guest.run(f"sfdisk --quiet --lock {disk}; udevadm settle", table.encode())


def swap_table(guest: Guest, name: str, target: str) -> None:
    """The filesystem above is not told, and keeps its cache."""
    guest.run(f"""
        dmsetup load {name} --table '0 {SECTORS} {target}'
        dmsetup resume --nolockfs --noflush {name}""")


def multipath(guest: Guest) -> list[str]:
    """Makes the map, with two partitions, and returns its paths in the order of their use."""
    guest.write(
        "/etc/multipath.conf", "defaults {\nuser_friendly_names yes\nfind_multipaths yes\n}\n"
    )
    guest.run("multipath; udevadm settle")
    guest.run(f"sfdisk --quiet --no-reread --no-tell-kernel {MULTIPATH}", b",64M\n,64M\n")
    # udev may be making the same partitions.
    guest.await_true(f"udevadm settle; kpartx -as -p -part {MULTIPATH}")
    numbers = guest.run(f"dmsetup table {MULTIPATH} | grep -oE '[0-9]+:[0-9]+'").split()
    return [f"/dev/block/{number}" for number in numbers]


def reinstate_paths(guest: Guest, *paths: str) -> None:
    """As multipathd would."""
    for path in paths:
        set_state(guest, path, "running")
        guest.run(f"dmsetup message {MULTIPATH} 0 reinstate_path {path}")


def scsi_debug_disk(guest: Guest) -> str:
    """The kernel's own model of a disk. Unlike qemu's, it has log pages."""
    guest.run("modprobe scsi_debug dev_size_mb=32; udevadm settle")
    return "/dev/" + guest.run("ls /sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/*/*:*/block")


class NvmeTarget:
    """Offers disks to the guest itself, through two ports on its loopback."""

    HOME = "/sys/kernel/config/nvmet"
    PORTS = (1, 2)

    def __init__(self, guest: Guest, *disks: str):
        self.guest = guest
        guest.run(f"""
            [ -d {self.HOME} ] || mount -t configfs none /sys/kernel/config
            mkdir {self.HOME}/subsystems/store; cd {self.HOME}/subsystems/store
            echo 1 >attr_allow_any_host; echo store >attr_serial""")
        for number, disk in enumerate(disks, 1):
            folder = f"{self.HOME}/subsystems/store/namespaces/{number}"
            guest.run(f"mkdir {folder}; cd {folder}; echo -n {disk} >device_path; echo 1 >enable")
        for port in self.PORTS:
            guest.run(f"""
                mkdir {self.HOME}/ports/{port}; cd {self.HOME}/ports/{port}
                echo tcp >addr_trtype; echo ipv4 >addr_adrfam
                echo 127.0.0.1 >addr_traddr; echo {4420 + port} >addr_trsvcid
                ln -s {self.HOME}/subsystems/store subsystems/
                nvme connect -t tcp -a 127.0.0.1 -s {4420 + port} -n store --reconnect-delay 1""")
        self.namespaces = [f"/dev/disk/by-id/nvme-Linux_store_{n + 1}" for n in range(len(disks))]
        guest.await_true(f"ls {' '.join(self.namespaces)}")

    def await_state(self, port: int, state: str) -> None:
        address = f"$(grep -l trsvcid={4420 + port} /sys/class/nvme/*/address)"
        self.guest.await_true(f"grep -qx {state} $(dirname {address})/state")

    def close_port(self, port: int) -> None:
        self.guest.run(f"rm {self.HOME}/ports/{port}/subsystems/store")
        self.await_state(port, "connecting")

    def open_ports(self) -> None:
        for port in self.PORTS:
            link = f"{self.HOME}/ports/{port}/subsystems/store"
            self.guest.run(f"[ -L {link} ] || ln -s {self.HOME}/subsystems/store {link}")
            self.await_state(port, "live")


def bytes_from(guest: Guest, command: str) -> bytes:
    return bytes.fromhex(guest.run(f"{command} | od -An -v -tx1"))


def nvme_health_page(guest: Guest, device: str) -> bytes:
    return bytes_from(guest, f"nvme smart-log --raw-binary {device}")


def scsi_sense(guest: Guest, device: str) -> bytes:
    return bytes_from(guest, f"sg_requests --raw {device}")


def scsi_exceptions_page(guest: Guest, device: str) -> bytes:
    return bytes_from(guest, f"sg_logs --raw --page=ie {device}")


def ata_smart_sense(guest: Guest, device: str) -> bytes:
    smart_return_status = "85 06 2c 00 da 00 00 00 00 00 4f 00 c2 00 b0 00"
    told = guest.attempt(f"sg_raw --verbose {device} {smart_return_status}").err
    return bytes.fromhex(told.partition("Raw sense data")[2].partition("\n")[2].split("\n\n")[0])
