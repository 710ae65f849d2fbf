#!/bin/bash
# Does what Kafka's script does to the disk, and starts the stand-in, whose `java` is Python.
home=${0%/bin/*}
logs=${LOG_DIR:-$home/logs}
[ -d "$logs" ] || mkdir -p "$logs"
: >>"$logs/kafkaServer-gc.log" || exit
exec java -IS "$home/stand_in.py" "-Xlog:gc*:file=$logs/kafkaServer-gc.log" \
  -cp "$home/libs/*" kafka.Kafka "$@"
