def test_an_example_runs_with_one_button_for_each_batch(signed_in):
    visitor = signed_in
    visitor.press("Try an example")
    visitor.sees("Two fertilisers")
    visitor.press("Try two fertilisers")
    for number in (1, 2, 3):
        visitor.press(f"Simulate batch {number}")
    visitor.sees("The study is finished")
    visitor.inspect("example-finished")

    visitor.page.get_by_label("Step through the batches").get_by_role("link", name="1").click()
    visitor.sees("What the results show after batch 1")
    visitor.page.get_by_text("Show as a table").first.click()
    visitor.sees("Uncertainty (±, 95%), with")
    visitor.inspect("example-stepped-back")

    visitor.press("See the decision")
    visitor.sees("Just eliminated")
    visitor.inspect("batch")
    for tab, text in [("Report", "Recommended treatment"), ("Design", "Locked at launch")]:
        visitor.page.get_by_role("link", name=tab, exact=True).first.click()
        visitor.sees(text)
        visitor.sees("Simulated example")
        visitor.inspect(f"example-{tab.lower()}")
    visitor.press("Studies")
    visitor.sees("Read the report")
