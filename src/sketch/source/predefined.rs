//! The macros that a compiler defines before it reads a sketch.

use crate::sketch::c::constant::Integer;

/// What pixcl knows about a name that the sketch itself hasn't defined.
pub struct Predefined {
    /// What `defined(NAME)` gives.
    pub is_defined: Integer,
    /// What the name gives in an `#if`.
    pub value: Integer,
}

/// The whole numbers that every compiler which pixcl can run on defines alike.
const STANDARD_INTEGERS: &[(&str, i64)] = &[
    ("CL_VERSION_1_0", 100),
    ("CL_VERSION_1_1", 110),
    ("CL_VERSION_1_2", 120),
    ("__IMAGE_SUPPORT__", 1),
    ("__ENDIAN_LITTLE__", 1),
    ("CHAR_BIT", 8),
    ("CHAR_MAX", i8::MAX as i64),
    ("CHAR_MIN", i8::MIN as i64),
    ("SCHAR_MAX", i8::MAX as i64),
    ("SCHAR_MIN", i8::MIN as i64),
    ("UCHAR_MAX", u8::MAX as i64),
    ("SHRT_MAX", i16::MAX as i64),
    ("SHRT_MIN", i16::MIN as i64),
    ("USHRT_MAX", u16::MAX as i64),
    ("INT_MAX", i32::MAX as i64),
    ("INT_MIN", i32::MIN as i64),
    ("UINT_MAX", u32::MAX as i64),
    ("LONG_MAX", i64::MAX),
    ("LONG_MIN", i64::MIN),
    ("FLT_DIG", 6),
    ("FLT_MANT_DIG", 24),
    ("FLT_MAX_10_EXP", 38),
    ("FLT_MAX_EXP", 128),
    ("FLT_MIN_10_EXP", -37),
    ("FLT_MIN_EXP", -125),
    ("FLT_RADIX", 2),
];

/// The other macros that every compiler defines. Their values differ, or are no whole numbers.
const STANDARD_NAMES: &[&str] = &[
    "__OPENCL_VERSION__",
    "__OPENCL_C_VERSION__",
    "__FILE__",
    "__LINE__",
    "__has_include",
    "MAXFLOAT",
    "HUGE_VALF",
    "INFINITY",
    "NAN",
    "FLT_MAX",
    "FLT_MIN",
    "FLT_EPSILON",
    "FP_ILOGB0",
    "FP_ILOGBNAN",
    "ULONG_MAX",
];

/// The constants `M_NAME_F` are everywhere. `M_NAME` needs doubles, and `M_NAME_H` needs halves.
const MATHS_CONSTANTS: &[&str] =
    &["E", "LOG2E", "LOG10E", "LN2", "LN10", "PI", "PI_2", "PI_4", "1_PI", "2_PI", "2_SQRTPI", "SQRT2", "SQRT1_2"];

/// How the macros start that only some drivers, devices or systems have.
const DRIVER_PREFIXES: &[&str] = &[
    "__", "cl_", "cles_", "CL_", "CLK_", "_CL_", "DBL_", "HALF_", "FP_FAST_", "NV_", "POCL_", "_WIN", "_LP64", "_M_",
    "_MSC_", "HUGE_VAL",
];

pub fn look_up(name: &str) -> Predefined {
    if let Some(&(_, value)) = STANDARD_INTEGERS.iter().find(|(standard, _)| *standard == name) {
        let value = Integer { is_unsigned: name == "UINT_MAX", ..Integer::certain(value) };
        return Predefined { is_defined: Integer::certain(1), value };
    }
    let is_maths = |suffix: &str| {
        let constant = name.strip_prefix("M_").and_then(|rest| rest.strip_suffix(suffix));
        constant.is_some_and(|constant| MATHS_CONSTANTS.contains(&constant))
    };
    if STANDARD_NAMES.contains(&name) || is_maths("_F") {
        let value = if name.starts_with("__OPENCL_") { 120 } else { 1 };
        return Predefined { is_defined: Integer::certain(1), value: Integer::likely(value) };
    }
    // Compilers disagree on whether `true` and `NULL` are macros.
    let is_usual = name.starts_with("cl_khr_") || name.starts_with("CLK_") || is_maths("") || name == "true";
    let is_possible = DRIVER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || is_maths("_H") || name == "NULL";
    let value = if is_usual || is_possible { Integer::likely(is_usual.into()) } else { Integer::certain(0) };
    Predefined { is_defined: value, value }
}
