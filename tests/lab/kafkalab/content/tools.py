"""Launchers for those of Kafka's tools that the lab's installations lack."""

from ..releases import LAUNCHER

MAIN_CLASSES = {
    "kafka-acls": "kafka.admin.AclCommand",
    "kafka-configs": "kafka.admin.ConfigCommand",
    "zookeeper-shell": "org.apache.zookeeper.ZooKeeperMainWithTlsSupportForKafka -server",
}


def install_tools(home, release):
    """Returns the folder that belongs on PATH."""
    folder = home / "bin"
    folder.mkdir(parents=True)
    (home / "config").symlink_to(release.home / "config")
    for name, main in MAIN_CLASSES.items():
        script = folder / f"{name}.sh"
        script.write_text(LAUNCHER.format(main=main, logging="tools", libs=release.home / "libs"))
        script.chmod(0o755)
    return folder
