"""The guest's disks: what qemu is told, and the name that each has inside at every boot."""

from pathlib import Path

SIZE = 512 << 20  # mkfs.xfs wants 300 MiB.

VIRTIO, VIRTIO_2 = "/dev/vdb", "/dev/vdc"
VIRTIO_3 = "/dev/vdd"
SCSI_SERIALS = [f"scsi{number}" for number in range(22)]
SCSI = [f"/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_{serial}" for serial in SCSI_SERIALS]
ATA = "/dev/disk/by-id/ata-QEMU_HARDDISK_ata"
# Two paths to one disk, and the map over them.
WWN = "0x5000c50015ea71ac"
MULTIPATH = "/dev/mapper/mpatha"
# Two namespaces of a drive, a drive of a subsystem with native multipath, and a failing drive.
NVME, NVME_2 = (f"/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_sound_{n}" for n in (1, 2))
NVME_SHARED = "/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_shared_1"
NVME_FAILING = "/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_failing_1"

CONTROLLERS = (
    "virtio-scsi-pci,id=scsi",
    "ahci,id=ahci",
    "nvme,id=sound,serial=sound",
    "nvme-subsys,id=subsystem",
    "nvme,id=shared,serial=shared,subsys=subsystem",
    "nvme,id=failing,serial=failing,smart_critical_warning=4",
)
# Each is a device, and the file behind it.
DISKS = (
    *(("virtio-blk-pci", f"virtio{number}") for number in range(3)),
    *((f"scsi-hd,bus=scsi.0,serial={serial}", serial) for serial in SCSI_SERIALS),
    *[(f"scsi-hd,bus=scsi.0,serial=lun,wwn={WWN}", "lun")] * 2,
    ("ide-hd,bus=ahci.0,serial=ata", "ata"),
    ("nvme-ns,bus=sound", "nvme1"),
    ("nvme-ns,bus=sound", "nvme2"),
    ("nvme-ns,bus=shared", "nvme3"),
    ("nvme-ns,bus=failing", "nvme4"),
)


def attach_disks(folder: Path) -> list[str]:
    """Makes their files, and returns qemu's options."""
    options = [word for device in CONTROLLERS for word in ("-device", device)]
    for number, (device, name) in enumerate(DISKS):
        with (folder / f"{name}.img").open("wb") as file:
            file.truncate(SIZE)
        drive = f"file={file.name},if=none,id=disk{number},format=raw,cache=unsafe,file.locking=off"
        options += ["-drive", drive, "-device", f"{device},drive=disk{number}"]
    return options
