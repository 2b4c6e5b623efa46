import assert from "node:assert/strict";
import { describe, it } from "mocha";
import { Dialogue, Questions } from "../../../../engine/transport/ssh/questions.ts";

const route = { hostName: "node1", user: "ann", password: "secret", mayAsk: true };

describe("a server's questions", () => {
  it("get the password once, and a one-time code from the terminal, without control characters", async () => {
    const dialogue = new Dialogue(route, new Questions({ ask: async (question) => `asked ${question}` }));
    assert.equal(
      await dialogue.answer("\x1bVerification code:\n", true),
      "asked (ann@node1) Verification code: ",
    );
    assert.equal(await dialogue.answer("Password: ", true), "secret");
    await assert.rejects(dialogue.answer("Password: ", true), /permission denied/);
    await assert.rejects(dialogue.answer("New password: ", true), /expired/);
  });

  it("fail where they need a terminal and there is none", async () => {
    const dialogue = new Dialogue(route, new Questions({}));
    await assert.rejects(dialogue.answer("One-time password:", true), /takes a terminal/);
  });
});

describe("a passphrase", () => {
  it("is asked for three times at most", async () => {
    const questions = new Questions({ ask: async () => "guess" });
    const texts = [];
    while (texts.length < 4)
      texts.push((await questions.askPassphrase("key", questions.passphraseOf("key"))).text);
    assert.deepEqual(texts, ["guess", "guess", "guess", ""]);
  });
});
