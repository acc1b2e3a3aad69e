//! `GL_EXT_memory_object_fd` and `GL_EXT_semaphore_fd`, which glow doesn't wrap.

use std::{
    ffi::{CStr, c_void},
    mem,
    os::fd::OwnedFd,
    ptr,
};

use glutin::{display::GetGlDisplay, prelude::*};

use super::hand_over;
use crate::{
    Result, RouteError, Size,
    gl::{Gl, Texture},
};

const HANDLE_TYPE_OPAQUE_FD: u32 = 0x9586;
const LAYOUT_GENERAL: u32 = 0x958D;
const DEVICE_UUID: u32 = 0x9597;

type Create = unsafe extern "system" fn(i32, *mut u32);
type Delete = unsafe extern "system" fn(i32, *const u32);
/// A semaphore, then the buffers, the textures and their layouts that it orders.
type WaitSemaphore = unsafe extern "system" fn(u32, u32, *const u32, u32, *const u32, *const u32);

#[derive(Clone)]
pub struct GlImporter {
    gl: Gl,
    get_bytes: unsafe extern "system" fn(u32, u32, *mut u8),
    create_memory: Create,
    delete_memory: Delete,
    import_memory: unsafe extern "system" fn(u32, u64, u32, i32),
    texture_storage: unsafe extern "system" fn(u32, i32, u32, i32, i32, u32, u64),
    create_semaphores: Create,
    delete_semaphores: Delete,
    import_semaphore: unsafe extern "system" fn(u32, u32, i32),
    wait: WaitSemaphore,
}

/// # Safety
/// `F` is the type of the function called `name`.
unsafe fn function<F>(gl: &Gl, name: &CStr) -> Result<F> {
    let address: *const c_void = gl.context().display().get_proc_address(name);
    if address.is_null() {
        return Err(RouteError::NoGlImport { renderer: gl.renderer(), feature: name.to_string_lossy().into() }.into());
    }
    // SAFETY: the caller vouches for the type.
    Ok(unsafe { mem::transmute_copy(&address) })
}

impl GlImporter {
    pub fn load(gl: &Gl) -> Result<Self> {
        if let Some(name) = ["GL_EXT_memory_object_fd", "GL_EXT_semaphore_fd"].iter().find(|name| !gl.has(name)) {
            return Err(RouteError::NoGlImport { renderer: gl.renderer(), feature: (*name).into() }.into());
        }
        // SAFETY: the fields have the types that the two extensions specify.
        unsafe {
            Ok(Self {
                gl: gl.clone(),
                get_bytes: function(gl, c"glGetUnsignedBytei_vEXT")?,
                create_memory: function(gl, c"glCreateMemoryObjectsEXT")?,
                delete_memory: function(gl, c"glDeleteMemoryObjectsEXT")?,
                import_memory: function(gl, c"glImportMemoryFdEXT")?,
                texture_storage: function(gl, c"glTexStorageMem2DEXT")?,
                create_semaphores: function(gl, c"glGenSemaphoresEXT")?,
                delete_semaphores: function(gl, c"glDeleteSemaphoresEXT")?,
                import_semaphore: function(gl, c"glImportSemaphoreFdEXT")?,
                wait: function(gl, c"glWaitSemaphoreEXT")?,
            })
        }
    }

    pub fn device_uuid(&self) -> [u8; 16] {
        let mut uuid = [0; 16];
        // SAFETY: a UUID is 16 bytes.
        unsafe { (self.get_bytes)(DEVICE_UUID, 0, uuid.as_mut_ptr()) };
        uuid
    }

    pub fn memory(&self, fd: OwnedFd, bytes: u64) -> Result<GlMemory> {
        let mut memory = GlMemory { api: self.clone(), name: 0 };
        hand_over(fd, |fd| {
            // SAFETY: one name is asked for, and the descriptor is open.
            self.gl.checked("import memory", || unsafe {
                (self.create_memory)(1, &mut memory.name);
                (self.import_memory)(memory.name, bytes, HANDLE_TYPE_OPAQUE_FD, fd);
            })
        })?;
        Ok(memory)
    }

    pub fn semaphore(&self, fd: OwnedFd) -> Result<GlSemaphore> {
        let mut semaphore = GlSemaphore { api: self.clone(), name: 0 };
        hand_over(fd, |fd| {
            // SAFETY: one name is asked for, and the descriptor is open.
            self.gl.checked("import a semaphore", || unsafe {
                (self.create_semaphores)(1, &mut semaphore.name);
                (self.import_semaphore)(semaphore.name, HANDLE_TYPE_OPAQUE_FD, fd);
            })
        })?;
        Ok(semaphore)
    }
}

pub struct GlMemory {
    api: GlImporter,
    name: u32,
}

impl GlMemory {
    /// The RGBA8 image of `size` that the memory holds.
    pub fn texture(&self, size: Size) -> Result<Texture> {
        let width = size.width as i32;
        let height = size.height as i32;
        // SAFETY: the call takes no pointers, and GL checks that the memory is large enough.
        Texture::with_storage(&self.api.gl, size, || unsafe {
            (self.api.texture_storage)(glow::TEXTURE_2D, 1, glow::RGBA8, width, height, self.name, 0);
        })
    }
}

impl Drop for GlMemory {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        self.api.gl.free(|_| unsafe { (self.api.delete_memory)(1, &self.name) });
    }
}

pub struct GlSemaphore {
    api: GlImporter,
    name: u32,
}

impl GlSemaphore {
    /// Holds back the commands that follow until the semaphore is signalled, and shows them the new `textures`.
    pub fn wait<'a>(&self, textures: impl Iterator<Item = &'a Texture>) {
        let (names, layouts): (Vec<_>, Vec<_>) =
            textures.map(|texture| (texture.name().0.get(), LAYOUT_GENERAL)).unzip();
        // SAFETY: no buffers are passed, and as many layouts as textures.
        unsafe { (self.api.wait)(self.name, 0, ptr::null(), names.len() as u32, names.as_ptr(), layouts.as_ptr()) }
    }
}

impl Drop for GlSemaphore {
    fn drop(&mut self) {
        // SAFETY: this is its one owner.
        self.api.gl.free(|_| unsafe { (self.api.delete_semaphores)(1, &self.name) });
    }
}
