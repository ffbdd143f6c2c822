//! `web`.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use serde_json::json;

use super::Context;
use crate::daemon;
use crate::error::Result;
use crate::web::{self, Server};

#[derive(Debug, Args)]
pub struct Web {
    /// The port on 127.0.0.1; 0 picks a free one [default: the setting web.port, or 5634]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Replace the access token, which shuts out every browser and script that has the old one
    #[arg(long)]
    new_token: bool,
}

pub fn run(context: &Context, args: &Web) -> Result<()> {
    let app = context.open()?;
    let token = web::token(&app.home, args.new_token)?;
    let announce = |port: u16, remark: &str| {
        let address = format!("http://127.0.0.1:{port}/?token={token}");
        context.out.say(&json!({"url": address, "port": port, "token": token}), &address)?;
        if io::stderr().is_terminal() {
            writeln!(io::stderr(), "{remark} Whoever has this address can act as you.")?;
        }
        Ok(())
    };
    let port = args.port.unwrap_or(app.config.web.port);
    if web::is_served(&app.home, port)? {
        return announce(port, "Lodge is serving the page already.");
    }
    let server = Server::bind(app, port, None)?;
    let port = server.port;
    daemon::page::alone(server, || announce(port, "Open it in a browser; Ctrl-C stops the page."))
}
