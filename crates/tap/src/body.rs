//! A body that is watched as it passes, frame by frame and at its reader's pace.

use std::{
    error::Error,
    pin::Pin,
    task::{Context, Poll, ready},
};

use hyper::body::{Body, Bytes, Frame, SizeHint};

/// It hears of everything before the body's reader does, so no agent is ever ahead of its record.
pub(crate) trait Watcher {
    fn data(&self, data: &Bytes);
    fn ended(&self);
    fn broke(&self, cause: &dyn Error);
}

pub(crate) struct Watched<B: Body, W> {
    body: B,
    watcher: W,
    held_error: Option<B::Error>,
}

impl<B: Body, W: Watcher> Watched<B, W> {
    pub fn new(body: B, watcher: W) -> Self {
        let watched = Self { body, watcher, held_error: None };
        watched.tell_if_ended();
        watched
    }

    /// A body of a known length is not polled past its end.
    fn tell_if_ended(&self) {
        if self.body.is_end_stream() {
            self.watcher.ended();
        }
    }
}

impl<B, W> Body for Watched<B, W>
where
    B: Body<Data = Bytes, Error: Error + Unpin> + Unpin,
    W: Watcher + Unpin,
{
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        if let Some(error) = self.held_error.take() {
            return Poll::Ready(Some(Err(error)));
        }
        match ready!(Pin::new(&mut self.body).poll_frame(context)) {
            Some(Ok(frame)) => {
                if let Some(data) = frame.data_ref() {
                    self.watcher.data(data);
                }
                self.tell_if_ended();
                Poll::Ready(Some(Ok(frame)))
            }
            // At an error hyper drops what it has not yet written. A pause makes it write that first.
            Some(Err(error)) => {
                self.watcher.broke(&error);
                self.held_error = Some(error);
                context.waker().wake_by_ref();
                Poll::Pending
            }
            None => {
                self.watcher.ended();
                Poll::Ready(None)
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.held_error.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
