#include <algorithm>

#include "session/cursor.h"
#include "session/system/function_declaration.h"

// Functions of the session and the server.
namespace tarn::session {
namespace {

using Call = FunctionCall;

template <auto read>
Cell caught_error(const Call& call) {
  return call.state.caught ? Cell(std::invoke(read, *call.state.caught)) : null;
}

template <auto member>
Cell identity(const Call& call) {
  return call.state.*member;
}

Cell error_procedure(const Call& call) {
  return call.state.caught && !call.state.caught->procedure.empty() ? Cell(call.state.caught->procedure) : null;
}

Cell transaction_state(const Call& call) {
  const Transaction& transaction = call.state.transaction;
  return transaction.doomed() ? -1 : std::min(transaction.depth(), 1);
}

Cell context_value(const Call& call) {
  const auto found = call.state.access->context.find(call.text(0));
  return found != call.state.access->context.end() ? Cell(found->second.text) : null;
}

}  // namespace

std::vector<SystemFunction> session_functions() {
  return {
      {"fulltextserviceproperty",
       int_type,
       [](const Call& call) { return Cell::only_if(equals_ignoring_case(call.text(0), "IsFullTextInstalled"), 0); },
       1,
       {text_type}},
      {"@@cursor_rows", int_type, [](const Call& call) { return Cell(call.state.cursor_rows); }},
      {"@@datefirst", {TypeId::TinyInt}, [](const Call& call) { return Cell(call.state.options.scalar.date_first); }},
      {"@@error", int_type, [](const Call& call) { return Cell(call.state.last_error); }},
      {"@@fetch_status", int_type, [](const Call& call) { return Cell(call.state.fetch_status); }},
      {"@@identity", identity_type, identity<&State::last_identity>},
      {"@@langid", smallint_type, [](const Call&) { return Cell(0); }},
      {"@@language", name_type, [](const Call&) { return Cell("us_english"); }},
      {"@@lock_timeout", int_type, [](const Call& call) { return Cell(call.state.options.lock_timeout); }},
      {"@@max_precision", {TypeId::TinyInt}, [](const Call&) { return Cell(SqlType::max_precision); }},
      {"@@microsoftversion", int_type,
       [](const Call&) { return Cell(ProductVersion().major << 24 | ProductVersion().build); }},
      {"@@nestlevel", int_type, [](const Call& call) { return Cell(call.state.nest_level); }},
      {"@@options", int_type, [](const Call& call) { return Cell(call.state.options.bits()); }},
      {"@@procid", int_type,
       [](const Call& call) { return Cell(call.state.frame->routine ? call.state.frame->routine->id : 0); }},
      {"@@rowcount", int_type, [](const Call& call) { return Cell(call.state.row_count); }},
      {"@@servername", name_type, [](const Call&) { return Cell(server_name); }},
      {"@@spid", smallint_type, [](const Call& call) { return Cell(call.state.id); }},
      {"@@textsize", int_type, [](const Call& call) { return Cell(call.state.options.text_size); }},
      {"@@trancount", int_type, [](const Call& call) { return Cell(call.state.transaction.depth()); }},
      // Tools recognise Fabric by these first words, and read the number after the dash.
      {"@@version", SqlType::nvarchar(300),
       [](const Call&) {
         return Cell("Microsoft Azure SQL Data Warehouse compatible (Tarn " TARN_VERSION ") - " + product_version());
       }},
      {"app_name", text_type, [](const Call& call) { return Cell(call.state.client.application); }},
      // SET CONTEXT_INFO is refused, so it is never set.
      {"context_info", {TypeId::VarBinary, 0, 0, 128}, [](const Call&) { return Cell(null); }},
      {"cursor_status",
       smallint_type,
       [](const Call& call) { return Cell(cursor_status(call.state, call.text(0), call.text(1))); },
       2,
       {text_type, text_type}},
      {"error_line", int_type, caught_error<&Error::line>},
      {"error_message", text_type, caught_error<&Error::what>},
      {"error_number", int_type, caught_error<&Error::number>},
      {"error_procedure", name_type, error_procedure},
      {"error_severity", int_type, caught_error<&Error::severity>},
      {"error_state", int_type, caught_error<&Error::state>},
      {"host_name", text_type, [](const Call& call) { return Cell(call.state.client.host); }},
      {"original_db_name", name_type, [](const Call& call) { return Cell(call.state.client.database); }},
      {"rowcount_big", {TypeId::BigInt}, [](const Call& call) { return Cell(call.state.row_count); }},
      {"scope_identity", identity_type, identity<&State::scope_identity>},
      {"session_context", text_type, context_value, 1, {text_type}},
      {"trigger_nestlevel", int_type, [](const Call&) { return Cell(0); }},
      {"xact_state", smallint_type, transaction_state},
  };
}

}  // namespace tarn::session
