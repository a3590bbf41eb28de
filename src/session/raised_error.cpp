#include "session/raised_error.h"

#include <algorithm>

#include "scalar/conversion.h"
#include "scalar/placeholders.h"
#include "session/messages.h"

namespace tarn::session {
namespace {

constexpr int fatal_severity = 20;

int as_int(const Value& value) {
  return value.is_null() ? 0 : static_cast<int>(scalar::convert(value, {TypeId::Int}).integer());
}

std::string as_text(const Value& value) {
  return value.is_null() ? "" : scalar::convert(value, SqlType::nvarchar(scalar::longest_message)).bytes();
}

int as_state(const Value& value) {
  const int state = as_int(value);
  if (state > UINT8_MAX) throw Error(messages::invalid_error_state, state);
  return state < 0 ? 1 : state;
}

}  // namespace

Error thrown_error(std::span<const Value> arguments) {
  const int number = as_int(arguments[0]);
  if (number < first_user_error) return Error(messages::thrown_number_too_low, number);
  Error error({number, "{}"}, as_text(arguments[1]));
  error.state = as_state(arguments[2]);
  return error;
}

Error raised_error(std::span<const Value> arguments, bool with_log) {
  if (!arguments[0].type.is_text()) throw Error(messages::unsupported, "RAISERROR with a message number");
  const int severity = std::clamp(as_int(arguments[1]), 0, 25);
  if (severity > 18 && !with_log) throw Error(messages::severity_too_high);
  const std::string text =
      scalar::fill_placeholders(arguments[0].is_null() ? "" : arguments[0].bytes(), arguments.subspan(3));
  Error error({first_user_error, "{}", severity < fatal_severity ? Aborts::Statement : Aborts::Batch, severity}, text);
  error.state = as_state(arguments[2]);
  return error;
}

}  // namespace tarn::session
