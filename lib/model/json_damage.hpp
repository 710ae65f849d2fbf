#pragma once

#include "json_codec.hpp"
#include "preflight/model/damage.hpp"

// In both the facts and the report.
namespace preflight::codec {

PREFLIGHT_JSON_OBJECT(Damage, store, fault, effect, file, position, offset, stored_checksum,
                      computed_checksum, records, detail);

}  // namespace preflight::codec
