#include "scalar/conversion.h"

#include <fmt/format.h>
#include <simdutf.h>

#include <cmath>
#include <map>
#include <utility>

#include "base/text.h"
#include "scalar/binary_form.h"
#include "scalar/characters.h"
#include "scalar/conversion_rules.h"
#include "scalar/date_parser.h"
#include "scalar/decimal.h"
#include "scalar/lengths.h"
#include "scalar/messages.h"
#include "scalar/number_text.h"
#include "scalar/recipe.h"
#include "scalar/rows.h"

namespace tarn::scalar {
namespace {

using Exact = Outcome<Int128>;
using Bytes = Outcome<std::string>;

Outcome<double> narrow_float(double number, const SqlType& to) {
  if (to.id == TypeId::Real && std::isfinite(number) && std::isinf(static_cast<float>(number)))
    return Fault::OutOfRange;
  return number;
}

Exact datetime_from_days(double days, const SqlType& to) {
  if (!(std::abs(days) < static_cast<double>(last_day - first_day))) return Fault::OutOfRange;
  return Moment{day_1900 * one_day + from_ticks(std::llround(days * ticks_per_day))}.store(to);
}

double datetime_to_days(int64_t microseconds) {
  return static_cast<double>(to_ticks(microseconds - day_1900 * one_day)) / ticks_per_day;
}

/// Unlike text and dates, a number is never cut.
Bytes whole_text(std::string_view text, const SqlType& to) {
  if (!to.is_max() && std::ssize(text) > to.length) return Fault::OutOfRange;
  return fit_to(text, to);
}

/// What lies past the type's length is cut off, so it need not be valid.
Bytes from_utf8(std::string_view bytes, const SqlType& to) {
  const size_t valid = simdutf::validate_utf8_with_errors(bytes.data(), bytes.size()).count;
  if (valid < bytes.size() && (to.is_max() || std::cmp_less(valid, to.length))) return Fault::Malformed;
  return fit_to(bytes.substr(0, valid), to);
}

/// Numbers lose and gain bytes on the left.
std::string fit_on_left(std::string bytes, const SqlType& to) {
  if (to.is_max()) return bytes;
  if (std::ssize(bytes) > to.length) return bytes.substr(bytes.size() - to.length);
  if (is_padded(to)) bytes.insert(0, to.length - bytes.size(), '\0');
  return bytes;
}

/// One conversion, which picks the step that converts a row and wraps it in the loop.
struct Converter {
  SqlType from;
  SqlType to;
  Conversion how;

  Kernel::Body body(const Settings& settings) const {
    if (to.storage() == Storage::Bytes && from.storage() == Storage::Bytes) return between_strings();
    if (from == to) return unchanged();
    if (to.is_text()) return to_text();
    if (to.is_binary()) return to_bytes();
    if (from.is_text()) return from_text(settings);
    if (from.is_binary()) return loop([to = to](Row row) { return from_binary(row.bytes(0), to); });
    if (from.is_temporal()) return from_temporal();
    return from.is_float() ? from_float() : from_exact();
  }

 private:
  int style() const { return how.style.value_or(0); }

  [[noreturn]] void reject_style() const {
    throw Error(messages::invalid_style, style(), type_name(from.id), type_name(to.id));
  }

  void fail(Fault fault, const ColumnView& source, size_t row, ColumnWriter& result) const {
    if (how.kind == Conversion::Kind::Try) return result.set_null(row);
    throw Error(conversion_failure(from, to, fault), type_name(from.id), excerpt(display(source.value(row, from))),
                to.to_string());
  }

  /// `step(Row)` returns an Outcome.
  template <typename Step>
  Kernel::Body loop(const Step& step) const {
    return [*this, step](std::span<const ColumnView> arguments, size_t rows, ColumnWriter& result) {
      for (size_t row = 0; row < rows; ++row) {
        if (arguments[0].is_null(row)) {
          result.set_null(row);
        } else if (const auto outcome = step(Row(arguments, row)); outcome.ok()) {
          put(result, row, outcome.value);
        } else {
          fail(outcome.fault, arguments[0], row, result);
        }
      }
    };
  }

  Kernel::Body unchanged() const {
    if (to.is_float()) return per_row([](Row row) { return row.floating(0); });
    return per_row([](Row row) { return row.integer(0); });
  }

  Kernel::Body between_strings() const {
    if (from.is_binary() != to.is_binary()) {
      if (style() < 0 || style() > 2) reject_style();
      if (style() != 0) return to.is_binary() ? hex_to_bytes() : bytes_to_hex();
      if (from.is_binary()) return decode();
      if (from.is_unicode() || from.id == TypeId::Xml) {
        return per_row([to = to](Row row) {
          if (to.is_max()) check_size(2 * utf16_length(row.bytes(0)));
          return fit_to(to_utf16(row.bytes(0)), to);
        });
      }
    }
    if (is_padded(to)) return per_row([to = to](Row row) { return fit_to(row.bytes(0), to); });
    return per_value<std::string_view>(0, [to = to](std::string_view value) { return cut_to(value, to); });
  }

  Kernel::Body decode() const {
    return loop([to = to](Row row) -> Bytes {
      if (!to.is_unicode()) return from_utf8(row.bytes(0), to);
      const std::optional<std::string> text = from_utf16(row.bytes(0));
      if (!text) return Fault::Malformed;
      check_size(text->size());
      return fit_to(*text, to);
    });
  }

  Kernel::Body hex_to_bytes() const {
    return loop([to = to, prefixed = style() == 1](Row row) -> Bytes {
      std::string_view digits = trim_trailing_spaces(row.bytes(0));
      if (prefixed && !digits.empty() && !consume(digits, "0x") && !consume(digits, "0X")) return Fault::Malformed;
      const Bytes bytes = from_hex(digits);
      return bytes.ok() ? Bytes(fit_to(bytes.value, to)) : bytes;
    });
  }

  Kernel::Body bytes_to_hex() const {
    return per_row([to = to, prefix = std::string(style() == 1 ? "0x" : "")](Row row) {
      std::string_view bytes = row.bytes(0);
      if (!to.is_max()) bytes = bytes.substr(0, std::max<int64_t>(to.length - std::ssize(prefix), 0) / 2);
      check_size(prefix.size() + 2 * bytes.size());
      return fit_to(prefix + to_hex(bytes), to);
    });
  }

  Kernel::Body to_text() const {
    if (from.is_temporal()) return temporal_to_text();
    if (from.id == TypeId::UniqueIdentifier) {
      return loop([to = to](Row row) { return whole_text(format_guid(row.integer(0)), to); });
    }
    if (from.is_float()) {
      return loop([*this](Row row) { return whole_text(format_float(row.floating(0), style()), to); });
    }
    if (from.is_money()) {
      return loop([*this](Row row) {
        std::string text = format_money(row.integer(0), style());
        if (is_padded(to) && std::ssize(text) < to.length) text.insert(0, to.length - text.size(), ' ');
        return whole_text(text, to);
      });
    }
    const bool stars = from.id <= TypeId::Int && !to.is_unicode();
    return loop([*this, stars](Row row) {
      Bytes text = whole_text(format_decimal(row.integer(0), from.scale), to);
      return !text.ok() && stars ? Bytes(fit_to("*", to)) : text;
    });
  }

  Kernel::Body temporal_to_text() const {
    const DateStyle* written = how.style ? find_date_style(style()) : &default_date_style(from);
    if (written == nullptr || !written->suits(from)) {
      if (how.kind == Conversion::Kind::Try) return always(Value::null(to));
      if (written == nullptr) throw Error(messages::invalid_date_style, style(), type_name(from.id));
      reject_style();
    }
    return per_row([*this, written](Row row) { return fit_to(written->format(row.integer(0), from), to); });
  }

  Kernel::Body to_bytes() const {
    return per_row([*this](Row row) {
      std::string bytes = from.is_float() ? float_to_binary(row.floating(0), from) : to_binary(row.integer(0), from);
      return from.is_number() || is_legacy_datetime(from) ? fit_on_left(std::move(bytes), to) : fit_to(bytes, to);
    });
  }

  Kernel::Body from_text(const Settings& settings) const {
    if (to.id == TypeId::UniqueIdentifier) return loop([](Row row) { return parse_guid(row.bytes(0)); });
    if (to.is_float()) {
      return loop([to = to](Row row) {
        const Outcome<double> number = parse_float(row.bytes(0));
        return number.ok() ? narrow_float(number.value, to) : number;
      });
    }
    if (to.is_number()) return loop([to = to](Row row) { return parse_exact(row.bytes(0), to); });
    const DateStyle* written = find_date_style(style());
    if (written == nullptr && how.kind == Conversion::Kind::Try) return always(Value::null(to));
    if (written == nullptr) reject_style();
    return loop(
        [parser = DateParser(to, settings.date_format, written)](Row row) { return parser.parse(row.bytes(0)); });
  }

  Kernel::Body from_temporal() const {
    if (to.is_temporal() && to.id != TypeId::DateTimeOffset && style() == 1)
      return loop([*this](Row row) { return Exact(Moment{Moment::load(row.integer(0), from).utc()}.store(to)); });
    if (to.is_temporal()) return loop([*this](Row row) { return Exact(Moment::load(row.integer(0), from).store(to)); });
    if (to.is_float()) return per_row([](Row row) { return datetime_to_days(row.int64(0)); });
    return loop([to = to](Row row) -> Exact {
      const double days = datetime_to_days(row.int64(0));
      if (to.id == TypeId::Bit) return Int128{days != 0};
      return exact_from_double(to.is_integer() ? std::floor(days + 0.5) : days, to);
    });
  }

  Kernel::Body from_float() const {
    if (to.is_temporal()) return loop([to = to](Row row) { return datetime_from_days(row.floating(0), to); });
    if (to.is_float()) return loop([to = to](Row row) { return narrow_float(row.floating(0), to); });
    if (to.id == TypeId::Bit) return per_row([](Row row) { return row.floating(0) != 0; });
    return loop([to = to](Row row) { return Exact(exact_from_double(row.floating(0), to)); });
  }

  Kernel::Body from_exact() const {
    const int scale = from.scale;
    if (to.is_temporal()) {
      return loop(
          [to = to, scale](Row row) { return datetime_from_days(decimal_to_double(row.integer(0), scale), to); });
    }
    if (to.is_float()) return per_row([scale](Row row) { return decimal_to_double(row.integer(0), scale); });
    if (to.id == TypeId::Bit) return per_row([](Row row) { return row.integer(0) != 0; });
    const Range range(to);
    if (scale == to.scale) return loop([range](Row row) { return Exact(range.check(row.integer(0))); });
    if (from.is_decimal() && to.is_integer()) {
      return loop([range, unit = power_of_ten(scale)](Row row) { return Exact(range.check(row.integer(0) / unit)); });
    }
    return loop([range, scale, to_scale = to.scale](Row row) {
      return Exact(range.check(rescale(row.integer(0), scale, to_scale)));
    });
  }
};

void check_allowed(const SqlType& from, const SqlType& to, Conversion::Kind kind) {
  const Allowed allowed = conversion_allowed(from, to);
  const bool implicit = kind == Conversion::Kind::Implicit;
  if (allowed == Allowed::Never) {
    throw Error(implicit ? messages::type_clash : messages::no_conversion, type_name(from.id), type_name(to.id));
  }
  if (allowed == Allowed::Explicitly && implicit) {
    throw Error(messages::needs_explicit_conversion, type_name(from.id), type_name(to.id));
  }
  if (to.id == TypeId::Xml && from.id != TypeId::Xml) throw Error(messages::unsupported, "conversion to xml");
}

}  // namespace

KernelPtr resolve_conversion(const SqlType& from, const SqlType& to, const Conversion& how, const Settings& settings) {
  check_allowed(from, to, how.kind);
  const bool tries = how.kind == Conversion::Kind::Try;
  std::string identity = tries ? "try_convert" : "convert";
  if (how.style) identity += fmt::format(" {}", *how.style);
  if (from.is_text() && to.is_temporal()) identity += " " + settings.date_format;
  return share({.identity = std::move(identity),
                .arguments = {from},
                .result = to,
                .body = Converter{from, to, how}.body(settings),
                .operation = tries || how.style ? Operation::Function : Operation::Convert,
                .nulls = tries ? Kernel::Nulls::Maybe : Kernel::Nulls::IfArgumentIs,
                .can_fail = !tries && !always_converts(from, to, how.style.has_value())},
               {Recipe::Maker::Conversion, {Operand{from}, Operand{to}}, {}, static_cast<uint8_t>(how.kind), how.style},
               settings);
}

KernelPtr resolve_styled_conversion(const SqlType& from, const SqlType& to, Conversion::Kind kind,
                                    const Settings& settings) {
  Kernel kernel = *resolve_conversion(from, to, {kind}, settings);
  kernel.arguments.push_back({TypeId::Int});
  kernel.operation = Operation::Function;
  kernel.can_fail = true;
  kernel.body = [=](std::span<const ColumnView> arguments, size_t rows, ColumnWriter& result) {
    std::map<int, KernelPtr> by_style;
    per_row([&](Row row) {
      const auto style = static_cast<int>(row.int64(1));
      KernelPtr& styled = by_style[style];
      if (!styled) styled = resolve_conversion(from, to, {kind, style}, settings);
      return styled->evaluate(std::array{row.value(0, from)});
    })(arguments, rows, result);
  };
  return share(std::move(kernel),
               {Recipe::Maker::StyledConversion, {Operand{from}, Operand{to}}, {}, static_cast<uint8_t>(kind)},
               settings);
}

Value convert(const Value& value, const SqlType& to, const Settings& settings) {
  if (value.type == to) return value;
  // A bare NULL is an int, and fits any type.
  if (value.is_null() && value.type.id == TypeId::Int) return Value::null(to);
  return resolve_conversion(value.type, to, {}, settings)->evaluate({&value, 1});
}

std::string display(const Value& value) {
  const SqlType& type = value.type;
  if (type.is_binary()) return "0x" + to_hex(value.bytes());
  if (type.storage() == Storage::Bytes) return value.bytes();
  if (type.is_float() && !std::isfinite(value.floating())) return format_float(value.floating(), 0);
  if (type.id == TypeId::Real) return fmt::format("{}", static_cast<float>(value.floating()));
  if (type.id == TypeId::Float) return fmt::format("{}", value.floating());
  if (type.id == TypeId::UniqueIdentifier) return format_guid(value.integer());
  if (type.is_number()) return format_decimal(value.integer(), type.scale);
  return find_date_style(type.id == TypeId::SmallDateTime ? 120 : 121)->format(value.integer(), type);
}

}  // namespace tarn::scalar
