//! Serves the sandbox's sample shop on loopback.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use crate::shop::{Pricing, Sale, Shop};
use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
    response::AppendHeaders,
};
use fuin_session::{Code, Error, Result, Session};
use tokio::{net::TcpListener, runtime::Runtime};

const COLLECT_PAUSE: Duration = Duration::from_millis(500);

/// Serves until it is dropped.
pub struct Serving {
    pub url: String,
    shop: Arc<Shop>,
    runtime: Runtime,
}

impl Serving {
    /// Port 0 is any free one.
    pub fn start(session: &Session, port: u16, pricing: Pricing) -> Result<Self> {
        let failed =
            |cause| Error::new(Code::Io, format!("The shop cannot listen on port {port}: {cause}"));
        let runtime = Runtime::new().map_err(failed)?;
        let listener =
            runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port))).map_err(failed)?;
        let url = format!("http://{}", listener.local_addr().map_err(failed)?);
        let shop = Arc::new(Shop::open(session, &url, pricing)?);
        let (collector, serving) = (shop.clone(), shop.clone());
        runtime.spawn(async move {
            loop {
                tokio::time::sleep(COLLECT_PAUSE).await;
                // Blocking in place could outlast the runtime, whose timer then panics.
                let collector = collector.clone();
                drop(tokio::task::spawn_blocking(move || collector.collect()).await);
            }
        });
        let answer = move |uri: Uri, headers: HeaderMap| async move {
            let Sale { status, header, body } =
                tokio::task::block_in_place(|| serving.answer(&uri, &headers));
            (StatusCode::from_u16(status).unwrap_or_default(), AppendHeaders(header), Json(body))
        };
        runtime.spawn(async { axum::serve(listener, Router::new().fallback(answer)).await });
        Ok(Self { url, shop, runtime })
    }

    /// Settles the sessions that have ended, without waiting for the next round.
    pub fn collect(&self) {
        self.shop.collect();
    }

    pub fn until_interrupted(self) -> Result<()> {
        self.runtime.block_on(tokio::signal::ctrl_c()).map_err(Error::internal)
    }
}
