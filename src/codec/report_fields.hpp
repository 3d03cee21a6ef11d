#pragma once

// Each member of a report is listed here once, with its JSON key, for reading, writing and the wire. A Visitor has
//   required(key, member)   always written, and an error to leave out
//   optional(key, member)   left out when empty
//   derived(key, present, make)   written for readers' convenience, and recomputed on reading

#include "base/statistics.hpp"
#include "catalog/headline.hpp"
#include "catalog/notices.hpp"
#include "model/replay.hpp"
#include "model/report.hpp"

namespace assay {

constexpr const auto& names_of(Status /*tag*/) { return status_names; }
constexpr const auto& names_of(Outcome /*tag*/) { return outcome_names; }
constexpr const auto& names_of(Coverage::Extent /*tag*/) { return extent_names; }
constexpr const auto& names_of(Hole::Kind /*tag*/) { return hole_names; }
constexpr const auto& names_of(TermResult::Result /*tag*/) { return term_result_names; }

template <class Visitor>
void visit_fields(Visitor& visit, Distribution& each) {
  visit.required("count", each.count);
  visit.required("min", each.min);
  visit.required("median", each.median);
  visit.required("mean", each.mean);
  visit.required("p99", each.p99);
  visit.required("max", each.max);
  visit.required("deviation", each.deviation);
  visit.required("outliers", each.outliers);
}

template <class Visitor>
void visit_fields(Visitor& visit, Reading& each) {
  visit.optional("value", each.value);
  visit.optional("absent", each.absent);
  visit.optional("applicable", each.applicable, true);
}

template <class Visitor>
void visit_fields(Visitor& visit, Measurement& each) {
  visit.required("metric", each.metric);
  visit.required("subject", each.subject);
  visit.required("unit", each.unit);
  visit.required("labels", each.labels);
  visit_fields(visit, each.reading);
  visit.optional("worse_value", each.worse_value);
  visit.optional("total", each.total);
  visit.optional("source", each.source);
  visit.optional("detail", each.detail);
  visit.optional("advice", each.advice);
  visit.derived("distribution", each.samples.size() > 1, [&] { return describe(each.samples); });
  visit.optional("samples", each.samples);
  visit.optional("times", each.times);
}

template <class Visitor>
void visit_fields(Visitor& visit, Finding& each) {
  visit.required("rule", each.rule);
  visit.required("subject", each.subject);
  visit.required("status", each.status);
  visit.required("message", each.message);
  visit.optional("metric", each.metric);
  visit.optional("labels", each.labels);
  visit.optional("value", each.value);
  visit.optional("unit", each.unit);
  visit.optional("limit", each.limit);
  visit.optional("cause", each.cause);
  visit.optional("defined_in", each.defined_in);
  visit.optional("source", each.source);
  visit.optional("note", each.note);
  visit.optional("action", each.action);
  visit.optional("reproduce", each.reproduce);
  visit.optional("diagnosis", each.diagnosis);
  visit.optional("waived", each.waived);
}

template <class Visitor>
void visit_fields(Visitor& visit, TermResult& each) {
  visit.required("term", each.term);
  visit.required("result", each.result);
  visit.optional("required", each.required);
  visit.optional("measured", each.measured);
  visit.optional("subject", each.subject);
  visit.optional("rule", each.rule);
  visit.optional("value", each.value);
  visit.optional("unit", each.unit);
  visit.optional("headroom", each.headroom);
  visit.optional("lacking", each.lacking);
  visit.required("rules", each.rules);
  visit.optional("sources", each.sources);
}

template <class Visitor>
void visit_fields(Visitor& visit, Waiver& each) {
  visit.required("rule", each.rule);
  visit.optional("subject", each.subject);
  visit.optional("min", each.min);
  visit.optional("max", each.max);
  visit.optional("unit", each.unit);
  visit.required("by", each.by);
  visit.required("date", each.date);
  visit.required("reason", each.reason);
  visit.required("waived", each.waived);
}

template <class Visitor>
void visit_fields(Visitor& visit, CheckResult& each) {
  visit.required("check", each.check);
  visit.required("subject", each.subject);
  visit.required("outcome", each.outcome);
  visit.optional("reason", each.reason);
  visit.required("seconds", each.seconds);
}

template <class Visitor>
void visit_fields(Visitor& visit, Coverage& each) {
  visit.required("term", each.term);
  visit.required("extent", each.extent);
  visit.optional("gaps", each.gaps);
}

template <class Visitor>
void visit_fields(Visitor& visit, PlannedCheck& each) {
  visit.required("name", each.name);
  visit.required("settings", each.settings);
  visit.optional("changed", each.changed);
  visit.required("command", each.command);
  visit.optional("joint", each.joint);
  visit.optional("optional", each.optional);
}

template <class Visitor>
void visit_fields(Visitor& visit, Scope& each) {
  visit.required("level", each.level);
  visit.required("chosen_checks", each.chosen_checks);
  visit.required("chosen_devices", each.chosen_devices);
  visit.required("bench", each.bench);
  visit.optional("self_test", each.self_test);
  visit.optional("imported", each.imported);
  visit.required("checks", each.checks);
}

template <class Visitor>
void visit_fields(Visitor& visit, DeviceInfo& each) {
  visit.required("subject", each.subject);
  visit.required("index", each.index);
  visit.optional("model", each.model);
  visit.optional("uuid", each.uuid);
  visit.optional("pci_address", each.pci_address);
  visit.optional("serial", each.serial);
  visit.required("selected", each.selected);
  visit.optional("lost", each.lost);
  visit.required("facts", each.facts);
}

template <class Visitor>
void visit_fields(Visitor& visit, Part& each) {
  visit.required("kind", each.kind);
  visit.required("name", each.name);
  visit.required("facts", each.facts);
}

template <class Visitor>
void visit_fields(Visitor& visit, Inventory& each) {
  visit.required("host", each.host);
  visit.required("unknown", each.unknown);
  visit.required("devices", each.devices);
  visit.required("parts", each.parts);
}

template <class Visitor>
void visit_fields(Visitor& visit, Source& each) {
  visit.optional("file", each.file);
  visit.required("node", each.node);
  visit.required("started", each.started);
  visit.required("seconds", each.seconds);
  visit.optional("saved_digest", each.digest);
  visit.optional("profile", each.profile);
  visit.optional("verdict", each.verdict);
  visit.optional("interrupted", each.interrupted);
  visit.optional("resumes", each.resumes);
  visit.optional("ended_under", each.ended_under);
  visit.required("terms", each.terms);
  visit.required("scope", each.scope);
  visit.required("inventory", each.inventory);
  visit.required("results", each.results);
  visit.required("set_aside", each.measurements);
}

template <class Visitor>
void visit_fields(Visitor& visit, Hole& each) {
  visit.required("rule", each.rule);
  visit.required("kind", each.kind);
  visit.required("detail", each.detail);
}

template <class Visitor>
void visit_fields(Visitor& visit, ProfileFile& each) {
  visit.required("name", each.name);
  visit.required("text", each.text);
}

template <class Visitor>
void visit_fields(Visitor& visit, EarlierVerdict& each) {
  visit.required("profile", each.profile);
  visit.required("verdict", each.verdict);
  visit.optional("nodes", each.nodes);
}

template <class Visitor>
void visit_fields(Visitor& visit, Provenance& each) {
  visit.optional("altered", each.altered);
  visit.optional("running", each.running.activity);
  visit.optional("running_load", each.running.loading);
  visit.optional("running_at", each.running.written);
  visit.optional("running_on", each.running.machine);
  visit.optional("running_boot", each.running.boot);
  visit.optional("running_process", each.running.process);
  visit.optional("reboots", each.reboots);
  visit.optional("node_flags", each.flags);
  visit.optional("chosen_profile", each.chosen_profile);
  visit.optional("profile_files", each.profile_files);
  visit.optional("holes", each.holes);
  visit.optional("earlier_verdicts", each.earlier_verdicts);
  visit.optional("sources", each.sources);
}

template <class Visitor>
void visit_fields(Visitor& visit, Report& each) {
  visit.derived("schema_version", true, [] { return Report::schema_version; });
  visit.derived("verdict", true, [&] { return verdict_names[each.verdict()]; });
  visit.derived("headline", true, [&] { return headline(each); });
  visit.required("simulated", each.simulated);
  visit.derived("replayed", is_replayed(each), [] { return true; });
  visit.derived("partial", true, [&] { return each.scope.partial(); });
  visit.derived("notices", true, [&] { return notices(each); });
  visit.required("interrupted", each.interrupted);
  visit.derived("kind", true, [&] { return report_kind_names[each.kind]; });
  visit.required("node", each.node);
  visit.required("profile", each.profile);
  visit.required("assay_version", each.assay_version);
  visit.required("started", each.started);
  visit.required("seconds", each.seconds);
  visit.optional("terms", each.terms);
  visit.optional("waivers", each.waivers);
  visit.optional("contract", each.contract);
  visit.required("scope", each.scope);
  visit.required("inventory", each.inventory);
  visit.required("results", each.results);
  visit.required("coverage", each.coverage);
  visit.required("findings", each.findings);
  visit.required("measurements", each.measurements);
  visit_fields(visit, each.provenance);
}

}  // namespace assay
