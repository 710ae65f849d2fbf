# shellcheck shell=bash
_kafka_preflight() {
  local choices='' place=$COMP_CWORD first="${COMP_WORDS[1]} ${COMP_WORDS[2]:-}"
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  case "$place $previous" in
    1\ *) choices='format start stop restart ready migrate rollback finalize upgrade retire inspect verify cluster meta diagnose explain' ;;
    '2 meta') choices='init convert' ;;
    '2 cluster') choices='format start stop restart ready migrate rollback finalize upgrade retire' ;;
    *\ --phase) choices='zookeeper pre-migration dual-write kraft' ;;
    *\ --output | *\ -o) choices='text json markdown html junit prometheus terraform patch' ;;
    *\ --to) choices='0 1' ;;
    *\ --waive | '2 explain') choices=$(kafka-preflight explain | cut -d ' ' -f 1 | tr '\n' ' ') ;;
  esac
  [[ -z $choices && $current == -* ]] && case $first in
    'format '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'start '*) choices='--boot --config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'stop '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'restart '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'ready '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'migrate '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'rollback '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'finalize '*) choices='--release-version --config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'upgrade '*) choices='--to --config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'retire '*) choices='--log-dir --config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --peer --host --via --wait --waive --only --strict --output --output-file' ;;
    'inspect '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --host --via --output --output-file' ;;
    'verify '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --rate-limit --threads --waive --output --output-file' ;;
    'cluster '*) choices='--cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --host --via --wait --nodes --rack --to --release-version --log-dir --policy --timeout --waive --only --strict --output --output-file' ;;
    'meta init'*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --cluster-id --peer --host --via --waive --apply --output' ;;
    'meta convert'*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --to --cluster-id --peer --host --via --waive --apply --output' ;;
    'diagnose '*) choices='--config --override --from-env --user --kafka-version --sysroot --timeout --policy --cluster-id --deep --probe --output --output-file' ;;
    'explain '*) choices='--output --output-file' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _kafka_preflight kafka-preflight
