"""What a person is shown of a page and of an attribution: pictures, the reasons for a match, and reports."""
