//! The requests that the S3 provider is built from.

use futures_util::{Stream, stream};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{GetOptions, GetResult, ObjectMeta, ObjectStore};

use super::{S3, errors};
use crate::clock::Timestamp;
use crate::error::{Error, ErrorKind, Quoted, Result};
use crate::limits;
use crate::provider::Record;

/// The most that S3 lists in one reply.
pub(super) const LISTED: usize = 1000;

/// An object of this provider.
pub(super) struct Object {
    pub(super) key: String,
    pub(super) meta: ObjectMeta,
}

impl Object {
    /// The version is `SECONDS ETAG`: a listing can be more exact about the time than a header.
    pub(super) fn record(&self) -> Record {
        let ObjectMeta { last_modified, e_tag, .. } = &self.meta;
        let tag = e_tag.as_deref().unwrap_or_default().trim_matches('"');
        let written_at = Timestamp::from_millis(last_modified.timestamp_millis());
        Record::versioned(
            &self.key,
            format!("{} {tag}", last_modified.timestamp()),
            Some(written_at),
        )
    }
}

impl S3 {
    pub(super) fn path(&self, key: &str) -> Result<Path> {
        Path::parse(self.names.name(key)?).map_err(|cause| Error::invalid(cause.to_string()))
    }

    /// A key's record without its value.
    pub(super) async fn head(&self, key: &str) -> Result<Option<Record>> {
        let found = self.request(key, GetOptions::new().with_head(true)).await?;
        Ok(found.map(|found| Object { key: key.to_owned(), meta: found.meta }.record()))
    }

    /// A key's record with its value.
    pub(super) async fn fetch(&self, key: &str) -> Result<Option<Record>> {
        let Some(found) = self.request(key, GetOptions::new()).await? else { return Ok(None) };
        let record = Object { key: key.to_owned(), meta: found.meta.clone() }.record();
        let bytes = if found.meta.size > limits::VALUE_BYTES as u64 {
            None
        } else {
            Some(found.bytes().await.map_err(errors::of_read)?)
        };
        let value = bytes.and_then(|bytes| String::from_utf8(bytes.into()).ok()).ok_or_else(|| {
            let message =
                format!("the object of {} is too large or is not UTF-8 text", Quoted(key));
            Error::new(ErrorKind::Corrupt, message)
        });
        Ok(Some(Record { value: Some(value), ..record }))
    }

    async fn request(&self, key: &str, options: GetOptions) -> Result<Option<GetResult>> {
        match self.reader.get_opts(&self.path(key)?, options).await {
            Err(cause) if errors::is_absent(&cause) => Ok(None),
            found => found.map(Some).map_err(errors::of_read),
        }
    }

    /// The objects whose keys have this prefix and come after `after`, `size` to a request.
    pub(super) fn listing<'a>(
        &'a self,
        prefix: &'a str,
        after: Option<&'a str>,
        size: usize,
    ) -> impl Stream<Item = Result<Vec<Object>>> + Send + 'a {
        let after = after.filter(|after| *after >= prefix);
        let start = self.names.start(prefix);
        // A name that is cut short starts the listing early, never late.
        let offset = after.map(|after| self.names.start(after)).map(|mut name| {
            name.truncate(name.floor_char_boundary(limits::S3_NAME_BYTES - 1));
            name
        });
        let is_empty = start.len() > limits::S3_NAME_BYTES
            || after.is_some_and(|after| !after.starts_with(prefix));
        let offset = offset.filter(|offset| offset.starts_with(&start));
        let first = PaginatedListOptions { offset, max_keys: Some(size), ..Default::default() };
        stream::try_unfold((!is_empty).then_some((start, first)), move |next| async move {
            let Some((start, options)) = next else { return Ok(None) };
            let within = Some(start.as_str()).filter(|start| !start.is_empty());
            let page =
                self.reader.list_paginated(within, options).await.map_err(errors::of_read)?;
            let objects = page.result.objects.into_iter().filter_map(|meta| {
                let key = self.names.key(meta.location.as_ref())?;
                (Some(key.as_str()) > after).then_some(Object { key, meta })
            });
            let next = page.page_token.map(|token| {
                let (page_token, max_keys) = (Some(token), Some(size));
                (start, PaginatedListOptions { page_token, max_keys, ..Default::default() })
            });
            Ok(Some((objects.collect(), next)))
        })
    }
}
