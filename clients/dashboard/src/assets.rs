//! The page's files, built into the binary.

use axum::{
    http::{StatusCode, Uri, header},
    response::{IntoResponse, Response},
};

macro_rules! files {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../web/", $path)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "index.html",
    "icon.svg",
    "css/base.css",
    "css/controls.css",
    "css/parts.css",
    "css/tree.css",
    "css/views.css",
    "js/act.js",
    "js/api.js",
    "js/buttons.js",
    "js/dialog.js",
    "js/dom.js",
    "js/forms.js",
    "js/icons.js",
    "js/main.js",
    "js/parts.js",
    "js/pointer.js",
    "js/route.js",
    "js/screen.js",
    "js/shell.js",
    "js/toast.js",
    "js/wallet.js",
    "js/views/activity.js",
    "js/views/agent.js",
    "js/views/config.js",
    "js/views/contacts.js",
    "js/views/edit.js",
    "js/views/funds.js",
    "js/views/grant.js",
    "js/views/inbox.js",
    "js/views/issue.js",
    "js/views/lists.js",
    "js/views/node.js",
    "js/views/presets.js",
    "js/views/review.js",
    "js/views/rotate.js",
    "js/views/statement.js",
    "js/views/tree.js",
    "js/views/vault.js",
];

pub async fn serve(uri: Uri) -> Response {
    let wanted = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        path => path,
    };
    let Some((_, content)) = FILES.iter().find(|(path, _)| *path == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match wanted.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, kind)], *content).into_response()
}
