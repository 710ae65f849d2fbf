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
    'format '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --host --via --wait --only --strict --output-file --dir --probe --deep --ask-kafka --state --peer' ;;
    'start '*) choices='--boot --config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --new-cluster --baseline --absent --host --via --wait --only --strict --output-file --dir --probe --deep --ask-kafka --state --peer' ;;
    'stop '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --baseline --absent --host --via --wait --only --strict --output-file --state --peer' ;;
    'restart '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --baseline --absent --host --via --wait --only --strict --output-file --probe --deep --ask-kafka --state --peer' ;;
    'ready '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --baseline --absent --host --via --wait --only --strict --output-file --state --peer' ;;
    'migrate '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --new-cluster --baseline --absent --host --via --wait --only --strict --output-file --dir --probe --deep --ask-kafka --state --peer' ;;
    'rollback '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --baseline --absent --host --via --wait --only --strict --output-file --probe --deep --ask-kafka --state --peer' ;;
    'finalize '*) choices='--release-version --config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --baseline --absent --host --via --wait --only --strict --output-file --probe --deep --ask-kafka --state --peer' ;;
    'upgrade '*) choices='--to --config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --baseline --absent --host --via --wait --only --strict --output-file --probe --deep --ask-kafka --state --peer' ;;
    'retire '*) choices='--log-dir --config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --phase --baseline --absent --host --via --wait --only --strict --output-file --state --peer' ;;
    'inspect '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --dir --probe --deep --ask-kafka --host --via --output --output-file' ;;
    'verify '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --rate-limit --threads --output-file' ;;
    'cluster '*) choices='--waive --output --quiet --all-findings --cluster-id --phase --new-cluster --ignore-formatted --baseline --absent --host --via --wait --only --strict --output-file --nodes --rack --to --release-version --log-dir --policy --timeout' ;;
    'meta init'*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --peer --host --via --apply' ;;
    'meta convert'*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --waive --output --quiet --all-findings --cluster-id --peer --host --via --apply --to' ;;
    'diagnose '*) choices='--config --unit --override --from-env --image --user --kafka-version --sysroot --timeout --policy --cluster-id --deep --probe --output --output-file' ;;
    'explain '*) choices='--output --output-file' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _kafka_preflight kafka-preflight
