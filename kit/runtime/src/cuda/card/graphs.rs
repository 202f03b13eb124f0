//! CUDA graphs.

use super::{Card, create_stream, handle};
use crate::Result;
use crate::cuda::During;
use crate::driver::Graphs;
use cust::sys::{self, CUstream_flags, CUstreamCaptureMode};
use std::ptr::null_mut;

const CAPTURING: &str = "capturing a graph";

impl Graphs for Card {
    fn begin_capture(&self) -> Result<usize> {
        let _bound = self.bind()?;
        // Neither the stream nor the mode restricts what other threads do meanwhile.
        let stream = create_stream(CUstream_flags::CU_STREAM_NON_BLOCKING)?;
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is new, and is destroyed only if no one else gets it.
        unsafe {
            let begun = sys::cuStreamBeginCapture_v2(handle(stream), mode).during(CAPTURING);
            begun.map(|()| stream).inspect_err(|_| _ = sys::cuStreamDestroy_v2(handle(stream)))
        }
    }

    unsafe fn end_capture(&self, stream: usize) -> Result<usize> {
        let _bound = self.bind_to_wait()?;
        let (mut nodes, mut graph) = (null_mut(), null_mut());
        // SAFETY: the caller's contract, and the pointers are to locals. An executable graph does
        // not need the nodes that it was made from.
        unsafe {
            let ended = sys::cuStreamEndCapture(handle(stream), &mut nodes).during(CAPTURING);
            sys::cuStreamDestroy_v2(handle(stream));
            ended?;
            let made = sys::cuGraphInstantiate_v2(&mut graph, nodes, null_mut(), null_mut(), 0)
                .during(CAPTURING);
            sys::cuGraphDestroy(nodes);
            made.map(|()| graph.expose_provenance())
        }
    }

    unsafe fn replay(&self, graph: usize) -> Result<()> {
        let _bound = self.bind()?;
        // SAFETY: the caller's contract.
        unsafe { sys::cuGraphLaunch(handle(graph), self.stream()) }.during("replaying a graph")
    }

    unsafe fn destroy_graph(&self, graph: usize) {
        let _bound = self.bind_to_wait();
        // SAFETY: the caller's contract.
        unsafe { sys::cuGraphExecDestroy(handle(graph)) };
    }
}
