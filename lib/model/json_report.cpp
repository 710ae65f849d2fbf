#include "json_damage.hpp"
#include "preflight/model/diagnosis.hpp"
#include "preflight/model/edit_report.hpp"
#include "preflight/model/report.hpp"

namespace preflight {
namespace codec {

PREFLIGHT_JSON_OBJECT(Finding, rule, level, node, subject, also, message, remedy, command,
                      irreversible, retryable, waived, waiver_reason, damage);
PREFLIGHT_JSON_OBJECT(NotExamined, rule, reason, kind, missing, option, matters, routine);
PREFLIGHT_JSON_OBJECT(ConfigEdit, key, value, replaces, unknown);
PREFLIGHT_JSON_OBJECT(Step, action, changes, commands, edits, needs_go);
PREFLIGHT_JSON_OBJECT(Procedure, position, ahead);
PREFLIGHT_JSON_OBJECT(DirSummary, path, mount, disks, used_percent);
PREFLIGHT_JSON_OBJECT(ReplicaCount, assigned, in_sync);
PREFLIGHT_JSON_OBJECT(FamilyCount, family, passed, not_examined);
PREFLIGHT_JSON_OBJECT(VoterSummary, node, running, leads);
PREFLIGHT_JSON_OBJECT(QuorumSummary, kind, voters, has_majority);
PREFLIGHT_JSON_OBJECT(NodeSummary, node, host, role, running, config, config_source, version, user,
                      limits_source, phase, directories, procedure, release, metadata, rack, pid,
                      replicas, families);
PREFLIGHT_JSON_OBJECT(Scanned, files, bytes);
PREFLIGHT_JSON_OBJECT(Report, schema, gate, scope, peers, verdict, only_irreversible, judged_at_ms,
                      nodes, findings, passed, not_examined, scanned, together, batches, waited_ms,
                      procedure, quorums);
PREFLIGHT_JSON_OBJECT(MetaChange, path, before, after, before_sha256, backup);
PREFLIGHT_JSON_OBJECT(EditReport, schema, command, verdict, changed, changes, nodes, findings,
                      passed, not_examined);
PREFLIGHT_JSON_OBJECT(Symptom, cause, storage, transient, rule, advice, count, file, line, text,
                      still_there, findings, why_unknown);
PREFLIGHT_JSON_OBJECT(UnreadLog, file, reason, remedy);
PREFLIGHT_JSON_OBJECT(Diagnosis, schema, lines, storage_cause_found, symptoms, files, unread,
                      passed_over, other_errors);
PREFLIGHT_JSON_OBJECT(RulePage, id, summary, why, remedy, gates, log_lines, other_commands, example,
                      source);

}  // namespace codec

template std::string to_json(const Report&, JsonStyle);
template std::string json_schema<Report>(std::string_view);

template std::string to_json(const RulePage&, JsonStyle);
template std::string to_json(const std::vector<RulePage>&, JsonStyle);

template std::string to_json(const EditReport&, JsonStyle);
template std::string json_schema<EditReport>(std::string_view);

template std::string to_json(const Diagnosis&, JsonStyle);
template std::string json_schema<Diagnosis>(std::string_view);
template std::string to_json(const std::map<std::string, std::string>&, JsonStyle);

}  // namespace preflight
