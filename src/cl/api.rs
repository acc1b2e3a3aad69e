//! Calling `ocl` without its panics: it has them for error codes it doesn't know, and for a failed release.

use std::{
    ops::Deref,
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::{Error, FaultError, Result};

/// Makes the `ocl` call named `name`.
pub fn call<T>(name: &'static str, function: impl FnOnce() -> ocl::core::Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(function)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(match error.api_status() {
            Some(status) => Error::Cl { call: name, status: status as i32 },
            None => FaultError::Call { call: name, reason: error.to_string().trim().into() }.into(),
        }),
        Err(_) => Err(FaultError::UnknownCode { call: name }.into()),
    }
}

/// Checks the status of the raw call named `name`.
pub fn check(name: &'static str, status: i32) -> Result<()> {
    if status == ocl::ffi::CL_SUCCESS { Ok(()) } else { Err(Error::Cl { call: name, status }) }
}

/// An `ocl` handle that can be dropped after a device fault, when releasing it fails.
pub struct Handle<T>(Option<T>);

impl<T> From<T> for Handle<T> {
    fn from(handle: T) -> Self {
        Self(Some(handle))
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only drop takes the handle")
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.0.take())));
    }
}
