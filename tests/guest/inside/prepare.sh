#!/bin/bash
# Before the first boot: enables the agent, and drops what is slow under emulation and judges nothing.
set -e
cd /usr/lib/systemd/system
cp /opt/guest/guest-agent.service .
ln -s ../guest-agent.service sysinit.target.wants/
rm -r /etc/systemd/system/*.wants
rm {multi-user,sysinit,timers}.target.wants/{getty*,*.timer,*.mount,*.automount,*.path,*logind*,*utmp*} 2>&- || true
rm sysinit.target.wants/systemd-{binfmt,firstboot,journal-flush,machine-id-commit,pcr,random,repart,sysusers}* || true
# The tests of disks load their own drivers, so only block devices need udev.
sed -i 's/udevadm trigger .*/udevadm trigger --action=add --subsystem-match=block/' systemd-udev-trigger.service
cd /usr/lib/udev/rules.d
rm ./*{sg3,autoconnect,drivers,multipath,raid-assembly,raid-creating}*.rules 69-lvm.rules
find /usr/lib/systemd/system-generators -type f ! -name '*fstab*' -delete
