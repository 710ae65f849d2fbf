#include "html.hpp"

#include "preflight/report/render.hpp"

namespace preflight {
namespace {

constexpr std::string_view style = R"(
body{font:15px/1.45 system-ui,sans-serif;margin:1.5rem auto;max-width:76rem;padding:0 1rem;color:#1c2128;background:#fff}
header{padding:.8rem 1.1rem;border-radius:6px}h1{font-size:1.35rem;margin:0}header p{margin:.3rem 0 0}
h2{font-size:1.1rem;margin:1.7rem 0 .5rem}h3{font-size:1rem;margin:.2rem 0 .4rem}p,ul,ol{margin:.4rem 0}small{color:#4b535d}
.refuse{background:#fdd8d6}.unknown{background:#e8dcfb}.warn{background:#fdf0c2}.go,.passed{background:#d9f4de}
.note,.waived{background:#e4ebf5}.partly{background:#f3f5f7}.inapplicable{color:#6e7781}
.unexamined{background:repeating-linear-gradient(135deg,#fff 0 4px,#e6e9ec 4px 8px)}
.card,details{margin:.4rem 0;border:1px solid #d0d7de;border-radius:6px}.card,details>div{padding:.5rem .9rem}
summary{padding:.35rem .7rem;cursor:pointer;border-radius:5px}p.warn{padding:.4rem .9rem;border-radius:6px}
p,li,dd,code,pre,h1{overflow-wrap:anywhere}code,pre{font-size:13px}pre{white-space:pre-wrap;background:#f3f5f7;padding:.5rem;margin:.4rem 0}
dl{display:grid;grid-template-columns:3.2rem minmax(0,1fr);gap:.35rem .6rem;margin:.2rem 0}dt{font-weight:700}dd{margin:0}
.columns{display:flex;flex-wrap:wrap;gap:0 2rem}.columns>*{flex:1 1 24rem}.columns>:first-child{flex:2 1 34rem}.batches td:last-child{width:100%}.even{table-layout:fixed}
.scroll{overflow:auto;max-height:24rem}.wide{overflow-x:auto}
table{border-collapse:collapse;width:100%;font-size:13px;margin:.3rem 0}
td,th{border:1px solid #d0d7de;padding:.25rem .5rem;text-align:left;vertical-align:top}thead th{background:#f6f8fa}
.matrix thead th{vertical-align:bottom}.matrix th span{writing-mode:vertical-rl;transform:rotate(180deg)}
.matrix td{text-align:center;vertical-align:middle;width:2.7rem;padding:0;font-size:15px;white-space:nowrap}
.matrix tbody th{font-weight:400;min-width:11rem;vertical-align:middle}.matrix a{color:inherit;display:block;padding:.4rem 0;font-weight:700;text-decoration:none}
.legend{display:flex;flex-wrap:wrap;gap:.3rem 1.1rem;list-style:none;padding:0;font-size:13px}
.legend b{display:inline-block;width:1.5rem;text-align:center;border:1px solid #d0d7de}
.bar{display:inline-block;width:4rem;height:.6rem;border:1px solid #8c959f;margin-right:.4rem}.bar i{display:block;height:100%;background:#4c8dd6}
@media print{.scroll{max-height:none}}
)";

/// The verdict line, with its first clause as the page's title.
std::string header(const Report& report) {
  const auto line = verdict_line(report);
  const auto end = std::min({line.find(" ("), line.find(';'), line.size()});
  return fmt::format(
      R"(<header class="{}"><h1>{} {}</h1><p>{}</p><p><small>kafka-preflight {}, judged at {}</small></p></header>)",
      name_of(report.verdict), html::symbol_of(name_of(report.verdict)),
      escaped(line.substr(0, end)), escaped(trim(line.substr(end))), report.gate,
      timestamp_text(report.judged_at_ms));
}

}  // namespace

std::string html::prose(std::string_view text) {
  const auto pieces = split(text, '`');
  if (pieces.size() % 2 == 0) return escaped(text);
  std::string out;
  for (std::size_t index = 0; index < pieces.size(); ++index)
    out += index % 2 == 0 ? escaped(pieces[index]) : "<code>" + escaped(pieces[index]) + "</code>";
  return out;
}

std::string html::command_block(std::string_view command) {
  return command.empty() ? "" : "<pre>" + escaped(command) + "</pre>";
}

std::string html::section(std::string_view title, std::string_view body) {
  return body.empty() ? "" : fmt::format("<section><h2>{}</h2>\n{}</section>\n", title, body);
}

std::string_view html::symbol_of(std::string_view standing) {
  for (const auto& [name, symbol] : {std::pair("refuse", "✕"),
                                     {"unknown", "?"},
                                     {"warn", "!"},
                                     {"note", "i"},
                                     {"waived", "w"}}) {
    if (standing == name) return symbol;
  }
  return "✓";
}

std::string render_html(const Report& report) {
  using html::section;
  const auto kinds = kinds_of(report.findings);
  const auto body =
      header(report) +
      section(report.scope == "cluster" ? "Where the cluster stands" : "Where the node stands",
              html::position(report)) +
      section("What blocks", html::findings(kinds, true)) + R"(<div class="columns">)" +
      section("Releases", html::releases(report)) + section("Quorum", html::quorums(report)) +
      "</div>\n" + section("Batches", html::batches(report)) +
      section("Rules by node and family", html::matrix(report, kinds)) +
      section("Findings that do not block", html::findings(kinds, false)) +
      section("Not examined", html::gaps(report)) + section("Hosts and disks", html::hosts(report));
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
      "<title>{}: kafka-preflight {}</title><style>{}</style></head><body>\n{}</body></html>\n",
      name_of(report.verdict), report.gate, style, body);
}

}  // namespace preflight
